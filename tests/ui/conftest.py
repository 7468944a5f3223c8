import pytest

from outlier_app.jobs.runner import Pending
from outlier_app.progress import Progress
from outlier_app.ui import services


class InlineRunner:
    """Runs each task at once, except those of the `slow` stage, which never finish."""

    def __init__(self, cache, _folder, _warm_up):
        self.cache, self.slow = cache, None

    def result(self, task, _client, _wait):
        if task.stage == self.slow:
            raise Pending(Progress(task.stage))
        return self.cache.remember(task.key, task.work)

    def keep_only(self, _client, _keys): ...

    def close(self): ...


@pytest.fixture
def app(monkeypatch, tmp_path):
    monkeypatch.setenv("OUTLIER_APP_DATA", str(tmp_path))
    monkeypatch.setattr(services, "Runner", InlineRunner)
    running = services.Services()
    yield running
    running.close()


@pytest.fixture
def opened(app):
    """Starts a server on a path, with the runner that `app` put in place."""
    started = []
    yield lambda path: started.append(services.Services(path)) or started[-1]
    for each in started:
        each.close()
