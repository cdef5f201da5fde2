"""What the hall marked: a heat curve, ranked highlights, and both as CSV."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import BaseModel, Field
from sqlalchemy import Row, Select, distinct, func, select
from sqlalchemy.orm import Session

from earmark.audience import crowd
from earmark.audience.words import KINDS, Kind, keywords
from earmark.exports.csv import write_table
from earmark.store.events import Part, load_parts
from earmark.store.tables.events import EventMarker, Listener
from service.access import Reader
from service.audience import EventId, find_event
from service.context import TheStore
from service.paging import Page
from service.routes.event_markers import ChosenMarkers, describe_marker
from service.routes.event_recordings import describe_part
from service.routes.moments import PassageRead, passages_at
from service.routing import api_router
from service.serving import download_headers

router = api_router("/events/{event_id}", "Event reports")
Window = Annotated[int, Query(ge=2, le=120, description="Seconds within which presses count as the same moment.")]
Limit = Annotated[int, Query(ge=1, le=500, description="The most highlights.")]
DEFAULT_WINDOW_S = 10
DEFAULT_LIMIT = 20
TOP_WORDS = 8


class Heat(BaseModel):
    recording_id: str
    window: int = Field(examples=[DEFAULT_WINDOW_S])
    values: list[int] = Field(description="Value i: the distinct listeners who pressed within half a window of i s.")


class Highlight(BaseModel):
    rank: int
    recording_id: str
    time: float = Field(description="The median of the listeners' presses.")
    listeners: int
    share: float = Field(description="Of the listeners who pressed at all during the event.")
    markers: int
    kinds: dict[Kind, int] = Field(description="The listeners whose words were of each kind.")
    words: dict[str, int] = Field(description="The commonest words, with the listeners who used each.")
    passage: PassageRead


def csv_file(name: str, rows: Iterable[Iterable[object]]) -> Response:
    # Without the byte order mark, Excel garbles accents and emoji.
    return Response(write_table(rows).encode("utf-8-sig"), media_type="text/csv", headers=download_headers(name))


def _pressers(session: Session, event_id: str) -> int:
    counted = select(func.count(distinct(EventMarker.listener_id))).filter_by(event_id=event_id, deleted=False)
    return session.execute(counted).scalar_one()


def _by_part(session: Session, event_id: str, chosen: Select) -> Iterator[tuple[Part, list[Row], list[crowd.Mark]]]:
    columns = EventMarker.captured_at, EventMarker.listener_id, EventMarker.text, EventMarker.kinds
    if _pressers(session, event_id):  # the organiser's own marks are no part of the audience
        chosen = chosen.where(EventMarker.listener_id.is_not(None))
    rows = session.execute(chosen.with_only_columns(*columns)).all()
    for part in load_parts(session, [event_id])[event_id]:
        inside = [(row, time) for row in rows if (time := part.time_of(row.captured_at)) is not None]
        yield part, [row for row, _ in inside], [(time, row.listener_id) for row, time in inside]


def _heat(session: Session, event_id: str, chosen: Select, window: int) -> list[Heat]:
    return [
        Heat(
            recording_id=part.recording_id,
            window=window,
            values=crowd.heat(marks, part.duration or 0, window=window).tolist(),
        )
        for part, _, marks in _by_part(session, event_id, chosen)
    ]


def _highlights(session: Session, event_id: str, chosen: Select, window: int, limit: int) -> list[Highlight]:
    found = [
        (gathering, part, [rows[index] for index in gathering.marks])
        for part, rows, marks in _by_part(session, event_id, chosen)
        for gathering in crowd.gatherings(marks, part.duration or 0, window=window, limit=limit)
    ]
    found = sorted(found, key=lambda one: -one[0].listeners)[:limit]
    passages = passages_at(session, ((part, gathering.time) for gathering, part, _ in found))
    everyone = max(_pressers(session, event_id), 1)
    return [
        Highlight(
            rank=rank,
            recording_id=part.recording_id,
            time=gathering.time,
            listeners=gathering.listeners,
            share=round(gathering.listeners / everyone, 4),
            markers=len(rows),
            kinds={kind: len({row.listener_id for row in rows if kind in row.kinds}) for kind in KINDS},
            words=_top_words(rows),
            passage=passages[part, gathering.time],
        )
        for rank, (gathering, part, rows) in enumerate(found, 1)
    ]


def _top_words(rows: Sequence[Row]) -> dict[str, int]:
    uses = {(word, row.listener_id) for row in rows for word in keywords(row.text)}
    return dict(Counter(sorted(word for word, _ in uses)).most_common(TOP_WORDS))


@router.get("/heat")
def event_heat(
    key: Reader, event_id: EventId, chosen: ChosenMarkers, store: TheStore, window: Window = DEFAULT_WINDOW_S
) -> Page[Heat]:
    """For each attached recording, how many listeners pressed around each second.

    Markers made with keys count, together as one listener, only where no listener has pressed.
    """
    with store.read() as session:
        find_event(session, key, event_id)
        return Page(items=_heat(session, event_id, chosen, window), next=None)


@router.get("/highlights")
def event_highlights(
    key: Reader,
    event_id: EventId,
    chosen: ChosenMarkers,
    store: TheStore,
    window: Window = DEFAULT_WINDOW_S,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[Highlight]:
    """The peaks of the heat curves, ranked by distinct listeners across all attached recordings."""
    with store.read() as session:
        find_event(session, key, event_id)
        return Page(items=_highlights(session, event_id, chosen, window, limit), next=None)


@router.get(
    "/export", response_class=Response, responses={200: {"description": "The table.", "content": {"text/csv": {}}}}
)
def export_event(
    key: Reader,
    event_id: EventId,
    chosen: ChosenMarkers,
    store: TheStore,
    table: Literal["markers", "heat", "highlights"] = "markers",
    window: Window = DEFAULT_WINDOW_S,
    limit: Limit = DEFAULT_LIMIT,
) -> Response:
    """The markers, the heat curve or the highlights, as CSV."""
    with store.read() as session:
        event = find_event(session, key, event_id)
        parts = load_parts(session, [event_id])[event_id]
        titles = {part.recording_id: describe_part(session, event_id, part).title for part in parts}
        if table == "heat":
            rows = _heat_rows(_heat(session, event_id, chosen, window), titles)
        elif table == "highlights":
            rows = _highlight_rows(_highlights(session, event_id, chosen, window, limit), titles)
        else:
            rows = _marker_rows(session, chosen, parts, titles)
        return csv_file(f"{event.title} {table}.csv", rows)


def _heat_rows(curves: Sequence[Heat], titles: dict[str, str]) -> Iterator[Sequence[object]]:
    yield "recording", "time", "listeners", "recording_id"
    for curve in curves:
        yield from ((titles[curve.recording_id], *point, curve.recording_id) for point in enumerate(curve.values))


def _highlight_rows(highlights: Sequence[Highlight], titles: dict[str, str]) -> Iterator[Sequence[object]]:
    yield (
        *("rank", "recording", "time", "start", "end", "listeners", "share", "markers"),
        *(*KINDS, "words", "sounding", "recording_id"),
    )
    for one in highlights:
        sounding = ", ".join(f"{tag['layer']}:{tag['label']}" for tag in one.passage.tags)
        yield (
            *(one.rank, titles[one.recording_id], one.time, one.passage.start, one.passage.end),
            *(one.listeners, one.share, one.markers, *one.kinds.values()),
            *(", ".join(one.words), sounding, one.recording_id),
        )


def _marker_rows(
    session: Session, chosen: Select, parts: Sequence[Part], titles: dict[str, str]
) -> Iterator[Sequence[object]]:
    yield "listener", "captured_at", "placement", "recording", "time", "text", "kinds", "id", "recording_id"
    query = chosen.with_only_columns(*EventMarker.__table__.c, Listener.number).outerjoin(Listener)
    for row in session.execute(query.order_by(EventMarker.captured_at, EventMarker.id)).mappings():
        one = describe_marker(row, parts)
        yield (
            *(row["number"], one.captured_at.isoformat(timespec="milliseconds"), one.placement),
            *(titles.get(one.recording_id or ""), one.time, one.text, row["kinds"], one.id, one.recording_id),
        )
