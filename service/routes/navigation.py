"""Move through a recording: what is sounding now, and where the next or previous such passage is."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field, FiniteFloat
from sqlalchemy import select

from earmark.errors import InputError
from earmark.search import query as search
from earmark.search.navigation import Passage, by_segments, by_tags
from earmark.store import Store
from earmark.store.results import TAG_COLUMNS, as_tag
from earmark.store.tables.keys import Key
from earmark.store.tables.recordings import Recording
from earmark.store.tables.results import SegmentRow, TagRow
from service.access import Reader, RecordingId, find_analysed
from service.context import TheStore
from service.fields import Outgoing, Seconds
from service.filters import Similarity, TagFilters
from service.paging import Page, read_cursor, write_cursor
from service.problems import problems
from service.routes.markers import tags_at
from service.routes.segments import SegmentRead
from service.routes.tags import TagRead
from service.routing import api_router

router = api_router("/recordings/{recording_id}", "Navigation")


class Moment(BaseModel):
    time: float = Field(examples=[83.5])
    tags: list[TagRead]
    segment: SegmentRead


class PassageRead(Outgoing):
    start: float = Field(examples=[121.4])
    end: float = Field(examples=[150.2])
    similarity: float | None = Field(description="To the segment at `like`.", examples=[None])


class Step(TagFilters):
    time: Seconds = Field(description="Where to look from.")
    like: Seconds | None = Field(None, description="Only segments that sound like the one at this second.")
    min_similarity: Similarity | None = Field(None, description="With `like`. By default, near the best match.")
    cursor: str | None = Field(None, max_length=2000, description="`next` from the page before.")
    limit: int = Field(1, ge=1, le=10_000, description="The most items in a page.")


def _inside(recording: Recording, time: float) -> float:
    assert recording.duration is not None
    if round(time, 3) > round(recording.duration, 3):
        raise InputError(f"{time:g} s is past the recording's end, which is at {recording.duration:.3f} s.")
    return min(time, recording.duration)


def _passages(store: Store, key: Key, recording_id: str, step: Step) -> list[Passage]:
    if step.like is None and step.min_similarity is not None:
        raise InputError("`min_similarity` needs `like`.")
    required, excluded = step.terms() if step.like is None else step.segment_terms()
    query = search.Query(
        required=required,
        excluded=excluded,
        min_confidence=step.min_confidence,
        min_length=step.min_length,
        recordings={recording_id},
    )
    with store.read() as session:
        recording = find_analysed(session, key, recording_id)
        if step.like is None and (required or excluded):
            asked = TagRow.layer.in_({term.layer for term in required + excluded})
            rows = session.execute(TAG_COLUMNS.where(TagRow.recording_id == recording.id, asked))
            return by_tags([*map(as_tag, rows)], query, recording.duration or 0)
        (shard,) = store.index.shards(session, query.recordings)
    return by_segments(shard, query, step.like and _inside(recording, step.like), step.min_similarity)


def _page(passages: list[Passage], step: Step, direction: int) -> Page[PassageRead]:
    # To the millisecond, since a player that was sent to a passage's start reports a time very slightly off it.
    time = round(read_cursor(step.cursor, FiniteFloat)[0] if step.cursor else step.time, 3)
    ahead = [passage for passage in passages[::direction] if (round(passage.start, 3) - time) * direction > 0]
    cursor = write_cursor([ahead[step.limit - 1].start]) if len(ahead) > step.limit else None
    return Page(items=[PassageRead.model_validate(passage) for passage in ahead[: step.limit]], next=cursor)


@router.get("/at", responses=problems(409))
def get_moment(key: Reader, recording_id: RecordingId, store: TheStore, time: Annotated[Seconds, Query()]) -> Moment:
    """The tags that hold at a time, and the segment in which it lies."""
    with store.read() as session:
        recording = find_analysed(session, key, recording_id)
        time = _inside(recording, time)
        begun = select(SegmentRow).where(SegmentRow.recording_id == recording.id, SegmentRow.start <= time)
        segment = session.scalars(begun.order_by(SegmentRow.start.desc()).limit(1)).one()
        return Moment(
            time=time, tags=tags_at(session, recording, [time])[0], segment=SegmentRead.model_validate(segment)
        )


@router.get("/next", responses=problems(409))
def list_next(
    key: Reader, recording_id: RecordingId, store: TheStore, step: Annotated[Step, Query()]
) -> Page[PassageRead]:
    """The passages that start after `time`, the nearest first: by tags, by likeness, or else every segment."""
    return _page(_passages(store, key, recording_id, step), step, 1)


@router.get("/previous", responses=problems(409))
def list_previous(
    key: Reader, recording_id: RecordingId, store: TheStore, step: Annotated[Step, Query()]
) -> Page[PassageRead]:
    """As `next`, for the passages that start before `time`."""
    return _page(_passages(store, key, recording_id, step), step, -1)
