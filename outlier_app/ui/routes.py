"""Requests that bypass Dash's callbacks: files, which must stream, and marks and the grid's rows,
which must not be dropped when a newer request overtakes them.
"""

from flask import Flask, Response, abort, g, jsonify, request, send_file

from outlier_app.errors import InputError
from outlier_app.store.marks import Mark

from .grid import block_of_rows
from .services import Services

LONGEST_NAME = 200
LONGEST_NOTE = 2000


def add_routes(server: Flask, services: Services) -> None:
    @server.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[Response, int]:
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
        return jsonify(block_of_rows(services.cache, g.browser, request.get_json()))

    @server.post("/marks")
    def change_marks() -> Response:
        change = request.get_json()
        table = (services.owner(g.browser), str(change["table"]))
        if change["do"] == "undo":
            services.marks.undo(*table)
        elif change["do"] == "clear":
            services.marks.clear(*table)
        else:
            row, outlier, note = int(change["row"]), change["outlier"], change.get("note")
            if note is None:
                earlier = services.marks.marks(*table).get(row)
                note = earlier.note if earlier else ""
            if len(note) > LONGEST_NOTE:
                raise InputError(f"A note holds at most {LONGEST_NOTE:,} characters.")
            services.marks.set(*table, row, None if outlier is None else Mark(bool(outlier), note))
        return jsonify()

    @server.post("/leave")
    def leave() -> Response:
        tab = request.get_json()
        services.settle((g.browser, tab["tab"]), tab["number"], ())
        return jsonify()
