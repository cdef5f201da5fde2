"""A listener's moments: the music that led up to each press."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from fastapi import HTTPException, Response
from pydantic import BaseModel, Field
from sqlalchemy import or_
from sqlalchemy.orm import Session

from earmark.analysis.spans import bridged
from earmark.audience.passages import LONGEST_LEAD_S, passage_before
from earmark.result import Tag
from earmark.store.events import Member, Part, Place, load_parts, place
from earmark.store.results import TAG_COLUMNS, as_tag
from earmark.store.tables.events import EventMarker
from earmark.store.tables.recordings import Recording
from earmark.store.tables.results import TagRow
from service.audience import EventId, ListenerOrReader, find_event, play_to
from service.context import TheStore
from service.paging import Page, Paging
from service.problems import problems
from service.routes.event_markers import ChosenMarkers, EventMarkerRead, MarkerId, describe_marker, find_marker
from service.routes.segments import SegmentTagRead
from service.routing import api_router

router = api_router("/events/{event_id}/moments", "Event markers")
MAX_STRETCHES = 100  # in one query, since SQLite limits the depth of a condition


class PassageRead(BaseModel):
    start: float = Field(examples=[68.2])
    end: float = Field(examples=[86.5])
    title: str | None = Field(description="Of the piece, where it has one.", examples=["Andante"])
    tags: list[SegmentTagRead] = Field(description="What sounded in the 8 s before the press.")


class Moment(EventMarkerRead):
    passage: PassageRead | None = Field(description="Null unless the marker is inside a recording.")
    audio_url: str | None = Field(description="Fetch it with the same token. Null unless it may be played.")


def passages_at(session: Session, places: Iterable[Place]) -> dict[Place, PassageRead]:
    """One query for each recording, however many the presses."""
    passages: dict[Place, PassageRead] = {}
    for part, in_part in groupby(sorted(set(places)), itemgetter(0)):
        times = [time for _, time in in_part]
        stretches = bridged(((time - LONGEST_LEAD_S, time) for time in times), (times[-1] - times[0]) / MAX_STRETCHES)
        is_near = or_(*((TagRow.start <= end) & (TagRow.end > start) for start, end in stretches))
        query = TAG_COLUMNS.where(TagRow.recording_id == part.recording_id, is_near).order_by(TagRow.start, TagRow.id)
        near: list[list[Tag]] = [[] for _ in times]
        for tag in map(as_tag, session.execute(query)):
            for tags in near[bisect_left(times, tag["start"]) : bisect_right(times, tag["end"] + LONGEST_LEAD_S)]:
                tags.append(tag)
        passages |= {(part, time): _passage(part, time, tags) for time, tags in zip(times, near, strict=True)}
    return passages


def _passage(part: Part, time: float, tags: list[Tag]) -> PassageRead:
    passage = passage_before(time, tags, part.duration or time)
    titles = {tag["label"]: tag.get("title") for tag in tags if tag["layer"] == "piece"}
    title = next((titles[tag["label"]] for tag in passage.tags if tag["layer"] == "piece"), None)
    return PassageRead(**passage._asdict(), title=title)


@router.get("", responses=problems(429))
def list_moments(
    caller: ListenerOrReader, event_id: EventId, chosen: ChosenMarkers, store: TheStore, paging: Paging
) -> Page[Moment]:
    """A listener's markers, each with the passage that led up to it and what was sounding. A key gets everyone's."""
    with store.read() as session:
        playable = find_event(session, caller, event_id).playback or not isinstance(caller, Member)
        rows, cursor = paging.fetch(session, chosen, EventMarker.captured_at, EventMarker.id)
        parts = load_parts(session, [event_id])[event_id]
        places = [place(row.captured_at, parts) for row in rows]
        passages = passages_at(session, filter(None, places))
    moments = [
        Moment(
            **vars(describe_marker(vars(row), parts)),
            passage=passages[placed] if placed else None,
            audio_url=f"/v1/events/{event_id}/moments/{row.id}/audio" if placed and playable else None,
        )
        for row, placed in zip(rows, places, strict=True)
    ]
    return Page(items=moments, next=cursor)


@router.get(
    "/{marker_id}/audio",
    response_class=Response,
    responses={200: {"description": "The passage.", "content": {"audio/mpeg": {}}}, **problems(409, 429)},
)
def moment_audio(caller: ListenerOrReader, event_id: EventId, marker_id: MarkerId, store: TheStore) -> Response:
    """The passage as MP3. A listener gets it only while the event's `playback` is on."""
    with store.read() as session:
        event = find_event(session, caller, event_id)
        marker = find_marker(session, caller, event_id, marker_id)
        if isinstance(caller, Member) and not event.playback:
            raise HTTPException(403, "The organiser has not allowed playback.")
        placed = place(marker.captured_at, load_parts(session, [event_id])[event_id])
        if placed is None:
            raise HTTPException(409, "No attached recording covers this marker.")
        passage = passages_at(session, [placed])[placed]
        recording = session.get_one(Recording, placed[0].recording_id)
    return play_to(caller, store, recording, passage.start, passage.end, "moment.mp3")
