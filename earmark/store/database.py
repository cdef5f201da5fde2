"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event, func, make_url, select
from sqlalchemy.orm import Session

from earmark.errors import InputError

# A database machine that vanishes is noticed within a minute, where TCP's defaults take hours.
PATIENCE = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "tcp_user_timeout": 60_000}


class Database:
    def __init__(self, url: str | None, *, default_file: Path) -> None:
        address = make_url(url) if url else URL.create("sqlite", database=str(default_file))
        self.is_sqlite = address.get_backend_name() == "sqlite"
        options: dict[str, Any] = {"pool_size": 10, "max_overflow": 10, "hide_parameters": True}
        if self.is_sqlite:
            self.engine = create_engine(address, connect_args={"timeout": 60}, **options)
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
            self._reader = self.engine.execution_options(begin="BEGIN")
            self._glancer = self.engine.execution_options(begin=None)
            self._thread_turn = threading.Lock()
            self._process_turn = FileLock(f"{address.database}.lock")
        elif address.get_backend_name() in ("postgresql", "postgres"):
            address = address.set(drivername="postgresql+psycopg")
            self.engine = create_engine(address, pool_pre_ping=True, connect_args=PATIENCE, **options)
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
            self._glancer = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        else:
            raise InputError("The database URL must start with postgresql:// or sqlite://.")

    def read(self) -> Session:
        """A session that sees one snapshot, for use in `with`. Loaded rows stay readable after it."""
        return Session(self._reader)

    def glance(self) -> Session:
        """As `read`, for a single query. It opens no transaction, which would double the trips to the database."""
        return Session(self._glancer)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, committed at the end of the block. Keep it short, and never nest two."""
        with self.writers_turn(), Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session

    @contextmanager
    def writers_turn(self) -> Iterator[None]:
        if not self.is_sqlite:
            yield
            return
        # Before 3.51.3, SQLite can corrupt a WAL database when one connection writes while another checkpoints.
        # Its own lock is released before a commit's checkpoint; these two are not.
        with self._thread_turn, self._process_turn.acquire(poll_interval=0.002):
            yield


def lock(session: Session, name: str) -> None:
    """Hold a named lock until the write transaction ends. On SQLite, writers already take turns."""
    if session.get_bind().dialect.name == "postgresql":
        session.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # transactions start in _begin_sqlite
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A deferred transaction that reads and then writes fails at once if another wrote in between.
    if begin := connection.get_execution_options().get("begin", "BEGIN IMMEDIATE"):
        connection.exec_driver_sql(begin)
