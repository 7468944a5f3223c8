"""Requests to a page, without a browser."""

import io

from outlier_app.ui.browser import Browser
from outlier_app.ui.explore.deciding import decide
from outlier_app.ui.explore.page import EXPLORE
from outlier_app.ui.state import MarkChange, PageRequest
from outlier_app.ui.update import Update

BROWSER = Browser("browser", has_token=True)


def new_update(app, query="", page=EXPLORE, browser=BROWSER, **request):
    return Update(app, browser, PageRequest(tab="", number=1, query=query, **request), page.slots)


def ask(app, query, page=EXPLORE, sent=(), **view):
    """The reply and the parts, after the second request that reasons wait for."""
    reply, parts = {"sent": dict(sent)}, {}
    for _ in range(2):
        update = new_update(app, query, page, sent=reply["sent"], view=view)
        page.render(update)
        reply, parts = update.finish().model_dump(), parts | update.parts
        query = reply["address"] or query
    assert reply["error"] is None
    return reply, parts


def change(app, reply, **fields):
    """Decide something on the page that had this reply."""
    return decide(app, BROWSER, MarkChange(table=reply["table"], query=reply["query"], **fields))


def upload(app, frame, name="a.csv"):
    return app.files.receive(io.BytesIO(frame.to_csv(index=False).encode()), name, BROWSER)


def listed(app, reply):
    return app.cache.get(("listing", BROWSER, reply["listing"])).order.tolist()
