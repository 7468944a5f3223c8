import pytest


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session", autouse=True)
def private_marks(tmp_path_factory):
    """No test may touch the marks or the cached embeddings of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OUTLIER_APP_DATA", str(tmp_path_factory.mktemp("marks")))
        patch.setenv("OUTLIER_APP_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
