"""Which key may do what, and to which recordings."""

import re
from functools import lru_cache
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from sqlalchemy import ColumnElement, Select, bindparam, select, true
from sqlalchemy.orm import Session

from earmark.store.database import lock
from earmark.store.events import TOKEN_PREFIX, find_members
from earmark.store.keys import find_key
from earmark.store.tables.keys import Key
from earmark.store.tables.recordings import Recording
from service.routing import Guard

CHALLENGE = {"WWW-Authenticate": "Bearer"}


class KeyGuard(Guard):
    def __init__(self, *roles: str) -> None:
        super().__init__(scheme_name="key", description="A key from `earmark serve` or `earmark keys create`.")
        self._roles = roles

    def admit(self, request: Request, bearer: str | None) -> Key:
        if not bearer:
            raise HTTPException(401, "Send a key in the header Authorization: Bearer KEY.", CHALLENGE)
        with request.app.state.store.glance() as session:
            key = find_key(session, bearer)
        if key is None and bearer.startswith(TOKEN_PREFIX):
            with request.app.state.store.read() as session:
                (member,) = find_members(session, [bearer])
            if member:
                raise HTTPException(403, "This call needs a key. A listener's token reaches only their own things.")
        if key is None:
            raise HTTPException(401, "The key is unknown or revoked.", CHALLENGE)
        if key.role not in self._roles:
            raise HTTPException(403, f"This call needs the role {' or '.join(self._roles)}; the key's is {key.role}.")
        return key


Reader = Annotated[Key, Depends(KeyGuard("admin", "app", "read"))]
Writer = Annotated[Key, Depends(KeyGuard("admin", "app"))]
Admin = Annotated[Key, Depends(KeyGuard("admin"))]


def path_id(thing: str) -> object:
    """The dependency for a path's `{<thing>_id}`: what is no UUID is a 404, and never reaches the database."""

    async def check(value: Annotated[str, Path(alias=f"{thing}_id")]) -> str:
        if not re.fullmatch(r"[0-9a-fA-F-]{36}", value):
            raise not_found(thing)
        return value.lower()

    return Depends(check)


RecordingId = Annotated[str, path_id("recording")]


def not_found(thing: str) -> HTTPException:
    return HTTPException(404, f"There is no {thing} with that id.")


def confined_to(key: Key) -> str | None:
    """The owner whose recordings alone the key may see, or None if it sees all."""
    return key.id if key.role == "app" else None


def visible_to(key: Key) -> ColumnElement[bool]:
    """Put this in every query that reaches recordings: an app key sees only its own."""
    return _owned_by(confined_to(key))


def _owned_by(owner: str | None) -> ColumnElement[bool]:
    return Recording.owner_id == owner if owner else true()


@lru_cache
def _by_id(owner: str | None) -> Select:
    """Kept, since building the query takes as long as running it."""
    return select(Recording).where(Recording.id == bindparam("id"), _owned_by(owner))


def find_recording(session: Session, key: Key, recording_id: str, *, to_change: bool = False) -> Recording:
    """The recording, or a 404. With `to_change`, it is locked until the write transaction ends."""
    if to_change:
        lock(session, recording_id)
    recording = session.scalar(_by_id(confined_to(key)), {"id": recording_id})
    if recording is None:
        raise not_found("recording")
    return recording


def find_analysed(session: Session, key: Key, recording_id: str, *, to_change: bool = False) -> Recording:
    """As `find_recording`, and a 409 until the first analysis is stored."""
    recording = find_recording(session, key, recording_id, to_change=to_change)
    if recording.analyzer is None:
        job = recording.analysis
        state = f"failed: {job.error}" if job.error else f"is {job.status}. Ask again when its status is done."
        raise HTTPException(409, f"The recording's analysis {state}")
    return recording
