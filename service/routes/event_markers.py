"""The presses of a live event's listeners."""

import asyncio
import datetime
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, Literal
from uuid import UUID, uuid4

from fastapi import Depends, HTTPException, Query
from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import Select, select
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from earmark.audience.words import Kind, fold
from earmark.store import Store
from earmark.store.events import Member, Part, load_parts, place
from earmark.store.presses import Press, Refusal, Stored, check_time, store_presses, text_columns
from earmark.store.tables.events import EventMarker
from earmark.store.tables.keys import Key
from service.access import not_found, path_id
from service.audience import EventId, ListenerOrReader, ListenerOrWriter, find_event
from service.batching import Batcher
from service.context import TheStore
from service.fields import Incoming, ShortText
from service.paging import Page, Paging
from service.problems import problems
from service.routing import api_router

router = api_router("/events/{event_id}/markers", "Event markers")
MAX_BATCH = 100
MarkerId = Annotated[str, path_id("marker")]


def _read_instant(value: Any) -> datetime.datetime:
    with suppress(ValueError):
        moment = datetime.datetime.fromisoformat(str(value).strip().upper())
        if moment.tzinfo and 1900 <= moment.year <= 2200:
            return moment.astimezone(datetime.UTC)
    raise ValueError("Give a real date and time with its offset from UTC, as in 2024-03-14T20:15:03.250+01:00.")


Instant = Annotated[datetime.datetime, BeforeValidator(_read_instant), Field(examples=["2024-03-14T20:15:03.25+01:00"])]
Words = Annotated[ShortText | None, Field(examples=["Lovely oboe"])]


class EventMarkerCreate(Incoming):
    id: UUID = Field(default_factory=uuid4, description="Choose it at the press, so that a retry is harmless.")
    captured_at: Instant = Field(description="The time of the press, by the server's clock.")
    text: Words = None


class EventMarkerUpdate(Incoming):
    captured_at: Instant | None = None
    text: Words = None


class EventMarkerRead(BaseModel):
    id: str
    event_id: str
    listener_id: str | None = Field(description="Null where a key made the marker.")
    captured_at: datetime.datetime
    text: str
    kinds: list[Kind] = Field(description="What the words speak of; empty for none.")
    created_at: datetime.datetime
    placement: Literal["inside", "outside", "unaligned"] = Field(
        description="Whether an attached recording covers the press; `unaligned` while none is attached."
    )
    recording_id: str | None
    time: float | None = Field(description="The second in that recording.")


class MarkerBatch(Incoming):
    items: list[EventMarkerCreate] = Field(max_length=MAX_BATCH)


class MarkerOutcome(BaseModel):
    id: str
    status: int = Field(description="What the single call would have answered.", examples=[201])
    marker: EventMarkerRead | None = None
    detail: str | None = Field(default=None, description="Why it was refused.")


def describe_marker(columns: Mapping[Any, Any], parts: Sequence[Part]) -> EventMarkerRead:
    placed = place(columns["captured_at"], parts)
    return EventMarkerRead(
        **{**columns, "kinds": columns["kinds"].split()},
        placement="inside" if placed else "outside" if parts else "unaligned",
        recording_id=placed[0].recording_id if placed else None,
        time=placed[1] if placed else None,
    )


def markers_of(caller: Key | Member, event_id: str) -> Select:
    """Every query for markers starts here: a listener reaches only their own."""
    query = select(EventMarker).filter_by(event_id=event_id, deleted=False)
    return query.filter_by(listener_id=caller.id) if isinstance(caller, Member) else query


def find_marker(session: Session, caller: Key | Member, event_id: str, marker_id: str) -> EventMarker:
    marker = session.scalar(markers_of(caller, event_id).filter_by(id=marker_id))
    if marker is None:
        raise not_found("marker")
    return marker


async def _chosen_markers(
    caller: ListenerOrReader,
    event_id: EventId,
    q: Annotated[ShortText, Query(description="Words that must all occur, whatever their case or accents.")] = "",
    kind: Annotated[Kind | Literal["none"] | None, Query(description="`none`: words of no kind.")] = None,
    listener_id: ShortText = "",
) -> Select:
    query = markers_of(caller, event_id)
    query = query.where(*(EventMarker.folded_text.contains(word, autoescape=True) for word in set(fold(q).split())))
    if kind == "none":
        query = query.where(EventMarker.kinds == "", EventMarker.text != "")
    elif kind:
        query = query.where(EventMarker.kinds.contains(kind))
    return query.filter_by(listener_id=listener_id.lower()) if listener_id else query


ChosenMarkers = Annotated[Select, Depends(_chosen_markers)]


@cache
def _writer(store: Store) -> Batcher[Press, Stored | Refusal]:
    def write(presses: list[Press]) -> list[Stored | Refusal]:
        with store.write() as session:
            return store_presses(session, presses)

    return Batcher(write)


def _check_access(store: Store, key: Key, event_id: str) -> None:
    with store.read() as session:
        find_event(session, key, event_id)


async def _save(
    store: Store, caller: Key | Member, event_id: str, markers: Sequence[EventMarkerCreate]
) -> list[Stored | Refusal]:
    if not isinstance(caller, Member):
        await run_in_threadpool(_check_access, store, caller, event_id)
    elif caller.event_id != event_id:
        raise not_found("event")
    listener_id = caller.id if isinstance(caller, Member) else None
    presses = [Press(event_id, listener_id, str(new.id), new.captured_at, new.text or "") for new in markers]
    return await asyncio.gather(*map(_writer(store).submit, presses))


@router.post("", status_code=201, responses=problems(400, 409, 410, 413, 429))
async def add_event_marker(
    caller: ListenerOrWriter, event_id: EventId, new: EventMarkerCreate, store: TheStore
) -> EventMarkerRead:
    """Save a press. It is on disk before the answer. A retry with the same `id` gets the stored marker, unchanged."""
    (outcome,) = await _save(store, caller, event_id, [new])
    if isinstance(outcome, Refusal):
        raise HTTPException(*outcome)
    return describe_marker(*outcome)


@router.post("/batch", responses=problems(400, 413, 429))
async def add_event_markers(
    caller: ListenerOrWriter, event_id: EventId, batch: MarkerBatch, store: TheStore
) -> Page[MarkerOutcome]:
    """Save up to 100 presses. Each has its own `status`, in the order sent, so one refusal holds up no other."""
    items = [
        MarkerOutcome(id=str(new.id), status=outcome.status, detail=outcome.detail)
        if isinstance(outcome, Refusal)
        else MarkerOutcome(id=str(new.id), status=201, marker=describe_marker(*outcome))
        for new, outcome in zip(batch.items, await _save(store, caller, event_id, batch.items), strict=True)
    ]
    return Page(items=items, next=None)


@router.get("", responses=problems(429))
def list_event_markers(
    caller: ListenerOrReader, event_id: EventId, chosen: ChosenMarkers, store: TheStore, paging: Paging
) -> Page[EventMarkerRead]:
    """Markers in order of time, each with its place in a recording. A listener gets only their own."""
    with store.read() as session:
        find_event(session, caller, event_id)
        rows, cursor = paging.fetch(session, chosen, EventMarker.captured_at, EventMarker.id)
        parts = load_parts(session, [event_id])[event_id]
    return Page(items=[describe_marker(vars(row), parts) for row in rows], next=cursor)


@router.patch("/{marker_id}", responses=problems(400, 409, 413, 429))
def edit_event_marker(
    caller: ListenerOrWriter, event_id: EventId, marker_id: MarkerId, changes: EventMarkerUpdate, store: TheStore
) -> EventMarkerRead:
    """Add or change a marker's words, or correct its time. This works after the event is closed too."""
    with store.write() as session:
        event = find_event(session, caller, event_id, to_change=True)
        marker = find_marker(session, caller, event_id, marker_id)
        if changes.captured_at and changes.captured_at != marker.captured_at:
            if refusal := check_time(changes.captured_at, event, by_listener=isinstance(caller, Member)):
                raise HTTPException(*refusal)
            marker.captured_at = changes.captured_at
        if "text" in changes.model_fields_set:
            _set_text(marker, changes.text or "")
        return describe_marker(vars(marker), load_parts(session, [event_id])[event_id])


@router.delete("/{marker_id}", status_code=204, responses=problems(429))
def delete_event_marker(caller: ListenerOrWriter, event_id: EventId, marker_id: MarkerId, store: TheStore) -> None:
    """Delete a marker's words and time. Its id stays taken, so that a late retry cannot bring it back."""
    with store.write() as session:
        event = find_event(session, caller, event_id, to_change=True)
        marker = find_marker(session, caller, event_id, marker_id)
        _set_text(marker, "")
        marker.deleted, marker.captured_at, marker.created_at = True, event.created_at, event.created_at


def _set_text(marker: EventMarker, text: str) -> None:
    for name, value in text_columns(text).items():
        setattr(marker, name, value)
