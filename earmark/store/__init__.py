"""The library's database and files. Queries are plain functions, in one module a topic."""

from pathlib import Path

from sqlalchemy import select

from earmark.store.database import Database
from earmark.store.files import Files
from earmark.store.search import SearchIndex
from earmark.store.tables.files import Library


class Store:
    def __init__(self, data_dir: Path, database_url: str | None = None, storage_url: str | None = None) -> None:
        self.data_dir = data_dir.expanduser().resolve()
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.files = Files(self.data_dir, storage_url, self._library_id)
        self.database = Database(database_url, default_file=self.data_dir / "earmark.db")
        self.index = SearchIndex()
        self.read = self.database.read
        self.glance = self.database.glance
        self.write = self.database.write

    def _library_id(self) -> str:
        with self.read() as session:
            return session.scalars(select(Library.id)).one()
