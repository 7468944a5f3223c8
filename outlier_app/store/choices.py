"""How the user chose to read a file, as a part of the page's address.

A table's review holds all other choices, but is found only once the file has been read.
"""

from .sqlite_file import SqliteFile, data_folder


class ChoiceStore(SqliteFile):
    application_id = int.from_bytes(b"OutC")
    migrations = (
        (
            """CREATE TABLE choices (
                owner TEXT, fingerprint TEXT, query TEXT NOT NULL,
                PRIMARY KEY (owner, fingerprint))""",
        ),
    )
    noun = "file of choices"

    def __init__(self) -> None:
        super().__init__(data_folder() / "choices.sqlite")

    def choices(self, owner: str, fingerprint: str) -> str:
        if not self.path.exists():
            return ""
        with self.connected() as database:
            query = "SELECT query FROM choices WHERE owner = ? AND fingerprint = ?"
            found = database.execute(query, (owner, fingerprint)).fetchone()
            return found[0] if found else ""

    def keep(self, owner: str, fingerprint: str, query: str) -> None:
        if query != self.choices(owner, fingerprint):
            with self.connected() as database:
                values = owner, fingerprint, query
                database.execute("REPLACE INTO choices VALUES (?, ?, ?)", values)

    def _prepare_file(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        super()._prepare_file()
