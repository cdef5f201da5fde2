"""Store an analysis, and read it back."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Row, delete, insert, select, update
from sqlalchemy.orm import Session

from earmark.analysis.segments import cut, describe
from earmark.corrections.patches import bound_up_with, corrected, moved
from earmark.result import Result, Segment, Tag
from earmark.store.database import lock
from earmark.store.files import Files, new_name
from earmark.store.search import index_segments
from earmark.store.tables.base import now
from earmark.store.tables.corrections import CorrectionRow
from earmark.store.tables.files import LooseFile
from earmark.store.tables.recordings import Recording
from earmark.store.tables.results import FoundLayer, SegmentRow, TagRow
from earmark.tracks import Tracks
from earmark.vocabulary import LABELS

IDS_AT_ONCE = 10_000  # both databases limit a statement's parameters
REPLACED_TRACKS_STAY = timedelta(minutes=1)  # for requests that have just read the row
TAG_COLUMNS = select(*TagRow.__table__.c["layer", "label", "start", "end", "confidence", "strength", "source", "title"])


def save_analysis(
    session: Session, files: Files, recording: Recording, layers: Set[str], result: Result, tracks: Tracks
) -> None:
    """Replace what was heard in `layers`. Other layers, and tags from a score or a person, stay."""
    tracks = _save_tracks(session, files, recording, tracks)
    recording.duration, recording.analyzer = result["duration"], result["analyzer"]
    recording.warnings = result["warnings"]
    recording.layers = [layer for layer in LABELS if layer in layers or layer in recording.layers]
    replace_tags(session, recording, layers, result["tags"], source="audio")
    rebuild_segments(session, recording, tracks)


def replace_tags(session: Session, recording: Recording, layers: Set[str], tags: list[Tag], *, source: str) -> None:
    """Replace what one source found in `layers`. People's corrections are laid over it."""
    origin = {"recording_id": recording.id, "source": source}
    session.execute(delete(FoundLayer).filter_by(**origin).where(FoundLayer.layer.in_(layers)))
    for layer in dict.fromkeys(tag["layer"] for tag in tags if tag["layer"] in layers):
        found = [tag for tag in tags if tag["layer"] == layer]
        session.add(FoundLayer(**origin, layer=layer, analyzer=recording.analyzer, tags=found))
    rebuild_tags(session, recording)


def rebuild_tags(session: Session, recording: Recording, changed: Iterable[str] = LABELS) -> None:
    """Lay the corrections over what was found, in the layers that a change to these can reach."""
    layers = bound_up_with(changed)
    sources = select(FoundLayer).filter_by(recording_id=recording.id).where(FoundLayer.layer.in_(layers))
    found = session.scalars(sources.order_by(FoundLayer.id)).all()
    analyzers = {(row.layer, row.source): row.analyzer for row in found}
    patches = select(CorrectionRow.patches).filter_by(recording_id=recording.id).order_by(CorrectionRow.number)
    tags = corrected(
        ({**tag, "source": row.source} for row in found for tag in row.tags),
        [patch for correction in session.scalars(patches) for patch in correction if patch["layer"] in layers],
    )
    rows = [
        {"strength": None, "title": None, **tag, "analyzer": analyzers.get((tag["layer"], tag["source"]))}
        for tag in _within_recording(tags, recording)
    ]
    _store_rows(session, TagRow, recording, rows, among=[TagRow.layer.in_(layers)])


def _within_recording(tags: list[Tag], recording: Recording) -> Iterator[Tag]:
    """A later decoder may count fewer samples than the one whose result a person corrected."""
    for tag in tags:
        if tag["source"] != "person" or recording.duration is None:
            yield tag
        elif tag["start"] < recording.duration:
            yield moved(tag, tag["start"], min(tag["end"], recording.duration))


def rebuild_segments(session: Session, recording: Recording, tracks: Tracks) -> None:
    """Cut, describe and index the segments afresh from all stored tags. Call it after any change to them."""
    assert recording.duration is not None
    tags = load_tags(session, recording.id)
    pieces = sorted((tag["start"], tag["end"], tag["title"]) for tag in tags if tag.get("title"))
    rows = []
    for segment in describe(list(_counted_once(tags)), cut(tags, recording.duration)):
        start, end = segment["start"], segment["end"]
        place = bisect_left(pieces, (end,)) - 1
        described = {
            "title": pieces[place][2] if place >= 0 and start < pieces[place][1] else None,
            "texture": tracks.texture(start, end),
            "embedding": tracks.embedding(start, end).astype("<f4").tobytes(),
            "analyzer": recording.analyzer,
        }
        rows.append({**segment, **described})
    ids = _store_rows(session, SegmentRow, recording, rows, same=("start", "end"))
    index_segments(session, recording.id, [row | {"id": row_id} for row, row_id in zip(rows, ids, strict=True)])


def _counted_once(tags: list[Tag]) -> Iterator[Tag]:
    """Where the audio and a score both give a label, that time must not count twice in a segment's coverage."""
    reached: dict[tuple[str, str], float] = defaultdict(float)
    for tag in sorted(tags, key=itemgetter("start")):
        name = tag["layer"], tag["label"]
        if tag["end"] > reached[name]:
            yield moved(tag, max(tag["start"], reached[name]), tag["end"])
            reached[name] = tag["end"]


def _store_rows(
    session: Session,
    table: type[TagRow | SegmentRow],
    recording: Recording,
    rows: list[dict[str, Any]],
    same: Sequence[str] = ("layer", "start", "end", "label", "source"),
    among: Sequence[ColumnElement[bool]] = (),
) -> list[int]:
    """Make these the recording's rows, or those `among` them, and return their ids.

    One that is the `same` as a stored row keeps its id.
    """
    identity = itemgetter(*same)
    stored = defaultdict(list)
    query = select(table.__table__).where(table.recording_id == recording.id, *among)
    for old in session.execute(query).mappings():
        stored[identity(old)].append(old)
    olds = [found.pop() if (found := stored[identity(row)]) else None for row in rows]
    gone = [old["id"] for left in stored.values() for old in left]
    for first in range(0, len(gone), IDS_AT_ONCE):
        session.execute(delete(table).where(table.id.in_(gone[first : first + IDS_AT_ONCE])))
    pairs = list(zip(rows, olds, strict=True))
    if changed := [row | {"id": old["id"]} for row, old in pairs if old and any(old[k] != row[k] for k in row)]:
        session.execute(update(table), changed)
    made = {}
    if new := [row | {"recording_id": recording.id} for row, old in pairs if not old]:
        adding = insert(table).returning(table.id, *(getattr(table, name) for name in same))
        added = session.execute(adding.execution_options(render_nulls=True), new).mappings()
        made = {identity(row): row["id"] for row in added}
    return [old["id"] if old else made[identity(row)] for row, old in pairs]


def load_tags(session: Session, recording_id: str) -> list[Tag]:
    """In the order of `earmark.analyze`: by layer, start and label."""
    rows = session.execute(TAG_COLUMNS.where(TagRow.recording_id == recording_id).order_by(TagRow.id))
    ranks = {layer: rank for rank, layer in enumerate(LABELS)}
    return sorted(map(as_tag, rows), key=lambda tag: (ranks[tag["layer"]], tag["start"], tag["label"]))


def as_tag(row: Row) -> Tag:
    """From a row of TAG_COLUMNS, which is several times quicker to unpack than to read by name."""
    layer, label, start, end, confidence, strength, source, title = row
    tag = Tag(layer=layer, label=label, start=start, end=end, confidence=confidence)
    if strength is not None:
        tag["strength"] = strength
    if source != "audio":
        tag["source"] = source
    if title:
        tag["title"] = title
    return tag


def load_result(session: Session, recording: Recording) -> Result:
    """An analysed recording, in the form that `earmark.analyze` returns."""
    assert recording.duration is not None and recording.analyzer is not None
    rows = session.scalars(select(SegmentRow).where(SegmentRow.recording_id == recording.id).order_by(SegmentRow.start))
    return Result(
        duration=recording.duration,
        analyzer=recording.analyzer,
        tags=load_tags(session, recording.id),
        segments=[_as_segment(row) for row in rows],
        warnings=recording.warnings,
    )


def _as_segment(row: SegmentRow) -> Segment:
    segment = Segment(start=row.start, end=row.end, tags=row.tags)
    if row.texture:
        segment["texture"] = row.texture
    return segment


def load_tracks(files: Files, recording: Recording) -> Tracks:
    if recording.tracks is None:
        raise FileNotFoundError("The recording has no curves.")
    return Tracks.load(files.cached(recording.tracks, recording.id))


def _save_tracks(session: Session, files: Files, recording: Recording, tracks: Tracks) -> Tracks:
    """Write the new tracks, with any earlier curve that this analysis did not make, and return the whole."""
    lock(session, recording.sha256)
    if recording.tracks:
        with suppress(FileNotFoundError):  # reanalysis must be able to mend that
            tracks = replace(tracks, curves=load_tracks(files, recording).curves | tracks.curves)
        session.add(LooseFile(folder=recording.sha256, name=recording.tracks, expires_at=now() + REPLACED_TRACKS_STAY))
    recording.tracks = new_name(recording.sha256, "tracks.npz")
    with files.scratch() as scratch:
        with scratch.open("wb") as file:
            tracks.save(file)
        files.put(scratch, recording.tracks)
    return tracks
