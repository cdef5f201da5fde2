"""An event's listeners, and where its markers fall in its recordings.

A transaction that changes an event or its rows starts with `lock(session, event.id)`.
"""

import secrets
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from earmark.store.keys import digest
from earmark.store.tables.events import Event, EventRecording, Listener
from earmark.store.tables.recordings import Recording

TOKEN_PREFIX = "listener_"


class Member(NamedTuple):
    """A listener who is calling."""

    id: str
    event_id: str
    number: int


class Part(NamedTuple):
    """A recording, placed on the event's clock."""

    recording_id: str
    started_at: datetime
    duration: float | None

    def time_of(self, moment: datetime) -> float | None:
        """The second at which `moment` was recorded, if it was."""
        time = round((moment - self.started_at).total_seconds(), 3)
        return time if self.duration is not None and 0 <= time <= self.duration else None


Place = tuple[Part, float]  # a second in a recording

_MEMBERS = select(Listener.sha256, Listener.id, Listener.event_id, Listener.number).where(
    Listener.sha256.in_(bindparam("digests"))
)
_PARTS = (
    select(EventRecording.event_id, EventRecording.recording_id, EventRecording.started_at, Recording.duration)
    .join(Recording)
    .where(EventRecording.event_id.in_(bindparam("events")))
    .order_by(EventRecording.started_at, EventRecording.recording_id)
)


def new_join_code() -> str:
    return secrets.token_urlsafe(12)


def count_listeners(session: Session, event_id: str) -> int:
    return session.execute(select(func.count()).where(Listener.event_id == event_id)).scalar_one()


def add_listener(session: Session, event: Event) -> tuple[Listener, str]:
    """The new listener's row and token."""
    token = TOKEN_PREFIX + secrets.token_urlsafe(32)
    event.joined += 1
    listener = Listener(event_id=event.id, number=event.joined, sha256=digest(token))
    session.add(listener)
    session.flush()
    return listener, token


def find_members(session: Session, tokens: Sequence[str]) -> list[Member | None]:
    digests = [digest(token) for token in tokens]
    found = {row.sha256: Member(*row[1:]) for row in session.connection().execute(_MEMBERS, {"digests": digests})}
    return [found.get(sha256) for sha256 in digests]


def load_parts(session: Session, event_ids: Collection[str]) -> dict[str, list[Part]]:
    """By event, in order of their start."""
    parts: dict[str, list[Part]] = defaultdict(list)
    for row in session.connection().execute(_PARTS, {"events": list(event_ids)}):
        parts[row.event_id].append(Part(*row[1:]))
    return parts


def place(moment: datetime, parts: Sequence[Part]) -> Place | None:
    """Where recordings overlap, the earliest has the most of what led up to the moment."""
    return next(((part, time) for part in parts if (time := part.time_of(moment)) is not None), None)
