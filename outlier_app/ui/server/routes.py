"""The pages' requests. As Dash callbacks they would be slower, dropped when a newer one overtakes
them, and unable to stream a file.
"""

from collections.abc import Sequence

from flask import Flask, Response, abort, g, jsonify, request, send_file
from plotly.io.json import to_json_plotly
from pydantic import ValidationError

from outlier_app.columns.picture import Picture
from outlier_app.errors import InputError
from outlier_app.jobs.worker import unexpected
from outlier_app.model import Model
from outlier_app.phrases import listing, quoted
from outlier_app.store.archive import is_model

from ..components.album import thumbnails_for
from ..components.grid import block_of_rows
from ..components.page import Page
from ..dropped_folder import write_as_zip
from ..explore.deciding import decide
from ..files import HeldFile
from ..messages import for_page
from ..services import Services
from ..state import MarkChange, PageRequest, RowsRequest, Sender, ThumbnailsRequest
from ..update import Update

LONGEST_NAME = 200
MARKS_NEED_TOKEN = "Marks need the address that the server printed, with its token."


def add_routes(server: Flask, services: Services, pages: Sequence[Page]) -> None:
    @server.errorhandler(InputError)
    @server.errorhandler(ValidationError)
    def refuse(error: Exception) -> tuple[Response, int]:
        return jsonify(error=for_page(str(error))), 400

    server.before_request(services.note_request)

    @server.post("/update/<key>")
    def answer(key: str) -> Response:
        """assets/exchange.js decides whether the answer is shown."""
        page = next((each for each in pages if each.key == key), None)
        if not (page and page.render):
            abort(404)
        update = Update(services, g.browser, PageRequest.model_validate(request.json), page.slots)
        try:
            update.attempt(page.render, update)
        except Exception as error:  # without an answer, the page would wait for ever
            server.logger.exception("The page could not be drawn.")
            update.report(unexpected(error))
        reply = update.finish().model_dump(by_alias=True) | {"parts": update.parts}
        return Response(to_json_plotly(reply), mimetype="application/json")

    @server.put("/upload")
    def upload() -> Response:
        # The name is only ever shown; the file is stored under a random key.
        name = request.args.get("name", "").replace("\\", "/").rpartition("/")[2][-LONGEST_NAME:]
        write = write_as_zip if "folder" in request.args else None
        key = services.files.receive(request.stream, name or "table", g.browser, write)
        file = services.files.sources(g.browser)[key]
        try:
            return jsonify(key=key, model=isinstance(file, HeldFile) and _about_model(file))
        except InputError as error:
            return jsonify(error=for_page(str(error)))

    @server.get("/download/<key>")
    def download(key: str) -> Response:
        held = services.files.exported(key, g.browser) or abort(404)
        return send_file(held.path, as_attachment=True, download_name=held.name)

    @server.post("/rows")
    def rows() -> Response:
        asked = RowsRequest.model_validate(request.json)
        return jsonify(block_of_rows(services.cache, g.browser, asked))

    @server.post("/thumbnails")
    def thumbnails() -> Response:
        asked = ThumbnailsRequest.model_validate(request.json)
        return jsonify(thumbnails_for(services.cache, g.browser, asked))

    @server.post("/marks")
    def marks() -> Response | tuple[Response, int]:
        if services.owner(g.browser) is None:
            return jsonify(error=MARKS_NEED_TOKEN), 403
        undone = decide(services, g.browser, MarkChange.model_validate(request.json))
        return jsonify(row=undone[0] if len(undone) == 1 else None)

    @server.post("/leave")
    def leave() -> Response:
        sender = Sender.model_validate(request.json)
        services.keep_jobs((g.browser, sender.tab), sender.number, ())
        return jsonify()


def _about_model(file: HeldFile) -> str | None:
    """None for a file that is no model. A damaged one is refused, and not read as a table."""
    if not (file.name.lower().endswith(".model") or is_model(file.path)):
        return None
    model = Model.load(file.path, file.name)
    columns = listing([quoted(name) for name in model.preparation.kinds])
    of_pictures = any(isinstance(kind, Picture) for kind in model.preparation.kinds.values())
    data = "a folder or zip of pictures" if of_pictures else f"a file with {columns}"
    return (
        f"{file.name} is a saved model ({model.detector.info.name}). "
        f"Drop or choose {data} to score it."
    )
