"""The settings that the API and the workers share, each from an EARMARK_ environment variable."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import ByteSize, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy.exc import ArgumentError, OperationalError

from earmark.cores import CORES
from earmark.errors import InputError
from earmark.result import MAX_DURATION_S
from earmark.store import Store


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="EARMARK_", env_ignore_empty=True, str_strip_whitespace=True)

    data_dir: Path = Path("earmark-data")
    database_url: str | None = Field(None, repr=False)
    broker_url: str | None = Field(None, repr=False, pattern=r"^(rediss?|redis\+socket)://")
    storage_url: str | None = Field(None, repr=False, pattern=r"^s3://[^/\s]+")
    api_key: str | None = Field(None, repr=False, pattern=r"^[ -~]+$")
    public_url: str | None = Field(None, pattern=r"^(?i)https?://[^/\s?#@]+/?$")
    workers: int = Field(min(CORES, 4), ge=0)
    max_upload_size: ByteSize = Field(ByteSize(16 * 10**9), gt=0)
    max_duration: float = Field(MAX_DURATION_S, gt=0, allow_inf_nan=False)
    job_lease: float = Field(30.0, ge=1, le=86400)
    job_stall: float = Field(600.0, ge=1, le=86400)
    worker_nice: int = Field(10, ge=0, le=19)
    cors_origins: str = ""
    log_format: Literal["json", "text"] | None = None
    log_level: str = Field("info", pattern=r"^(?i)(debug|info|warning|error)$")

    @field_validator("cors_origins")
    @classmethod
    def _as_browsers_send_them(cls, text: str) -> str:
        origins = []
        for origin in text.lower().replace(",", " ").split():
            if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/?#@*]+/?", origin):
                raise ValueError(f"`{origin}` is neither * nor an origin such as https://tickets.example.org")
            origins.append(re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", origin.removesuffix("/")))
        return " ".join(origins)


def load_settings() -> Settings:
    try:
        return Settings()  # type: ignore[call-arg]
    except ValidationError as error:
        faults = (f"EARMARK_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise InputError("; ".join(faults).replace("Value error, ", "")) from None


@contextmanager
def needing_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{error}. For PostgreSQL and Redis, run `pip install '.[scaled]'` in the checkout.") from None


def open_store(settings: Settings) -> Store:
    """The store, at this version's schema."""
    from earmark.store.migrate import migrate  # worker processes need no Alembic

    try:
        with needing_extra():
            store = Store(settings.data_dir, settings.database_url, settings.storage_url)
        migrate(store.database)
    except ArgumentError:
        raise InputError("EARMARK_DATABASE_URL is not a URL such as postgresql://user:password@host/name.") from None
    except OperationalError as error:
        raise InputError(f"The database cannot be opened: {error.orig}") from None
    return store
