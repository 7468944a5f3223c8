"""Requests that bypass Dash's callbacks: files, which must stream, and marks and the grid's rows,
which must not be dropped when a newer request overtakes them.
"""

from flask import Flask, Response, abort, g, jsonify, request, send_file
from pydantic import ValidationError

from outlier_app.errors import InputError
from outlier_app.store.marks import Mark

from ..components.grid import block_of_rows
from ..services import Services
from ..state import MarkChange, RowsRequest, Sender

LONGEST_NAME = 200
LONGEST_NOTE = 2000
MARKS_NEED_TOKEN = "Marks need the address that the server printed, with its token."


def add_routes(server: Flask, services: Services) -> None:
    @server.errorhandler(InputError)
    @server.errorhandler(ValidationError)
    def refuse(error: Exception) -> tuple[Response, int]:
        return jsonify(error=str(error)), 400

    @server.put("/upload")
    def upload() -> Response:
        # The name is only ever shown; the file is stored under a random key.
        name = request.args.get("name", "").replace("\\", "/").rpartition("/")[2][-LONGEST_NAME:]
        return jsonify(key=services.files.receive(request.stream, name or "table", g.browser))

    @server.get("/download/<key>")
    def download(key: str) -> Response:
        held = services.files.exported(key, g.browser) or abort(404)
        return send_file(held.path, as_attachment=True, download_name=held.name)

    @server.post("/rows")
    def rows() -> Response:
        asked = RowsRequest.model_validate(request.json)
        return jsonify(block_of_rows(services.cache, g.browser, asked))

    @server.post("/marks")
    def change_marks() -> Response | tuple[Response, int]:
        if (owner := services.owner(g.browser)) is None:
            return jsonify(error=MARKS_NEED_TOKEN), 403
        change = MarkChange.model_validate(request.json)
        table = (owner, change.table)
        if change.do == "undo":
            services.marks.undo(*table)
        elif change.do == "clear":
            services.marks.clear(*table)
        else:
            row, outlier, note = change.row, change.outlier, change.note
            if note is None:
                earlier = services.marks.marks(*table).get(row)
                note = earlier.note if earlier else ""
            if len(note) > LONGEST_NOTE:
                raise InputError(f"A note holds at most {LONGEST_NOTE:,} characters.")
            services.marks.set(*table, row, None if outlier is None else Mark(outlier, note))
        return jsonify()

    @server.post("/leave")
    def leave() -> Response:
        sender = Sender.model_validate(request.json)
        services.keep_jobs((g.browser, sender.tab), sender.number, ())
        return jsonify()
