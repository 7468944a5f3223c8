"""How the user chose to read a file and to treat its columns, as a part of the page's address."""

from .database import OF_TABLE, Database


class ChoiceStore(Database):
    def choices(self, owner: str, fingerprint: str) -> str:
        if not self.path.exists():
            return ""
        with self._transaction(owner, fingerprint) as (execute,):
            found = execute(f"SELECT query FROM choices WHERE {OF_TABLE}").fetchone()
            return found[0] if found else ""

    def keep(self, owner: str, fingerprint: str, query: str) -> None:
        if query != self.choices(owner, fingerprint):
            with self._transaction(owner, fingerprint) as (execute,):
                execute("REPLACE INTO choices VALUES (?, ?, ?)", query)
