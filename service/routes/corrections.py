"""Correct a recording's tags, import labels, and undo either."""

import datetime
from typing import Annotated, Literal, assert_never

from fastapi import Body, Request
from pydantic import AfterValidator, Field
from sqlalchemy import select
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from earmark import labels
from earmark.corrections import actions
from earmark.errors import InputError
from earmark.labels.names import need_layer
from earmark.result import Tag
from earmark.store import Store
from earmark.store.corrections import add_correction, undo_correction
from earmark.store.results import TAG_COLUMNS, as_tag
from earmark.store.tables.corrections import CorrectionRow
from earmark.store.tables.keys import Key
from earmark.store.tables.recordings import Recording
from service.access import Reader, RecordingId, Writer, find_analysed, find_recording, not_found, path_id
from service.context import TheStore
from service.fields import Incoming, Outgoing, RowId, Seconds, ShortText
from service.paging import Page, Paging
from service.problems import problems
from service.routing import api_router
from service.serving import needing_file
from service.uploads import Upload, receive_upload

router = api_router("/recordings/{recording_id}/corrections", "Corrections")
Layer = Annotated[ShortText, AfterValidator(need_layer), Field(examples=["section"])]
Time = Annotated[Seconds, AfterValidator(lambda time: round(time, 3))]
IMPORT_FIELDS = {
    "file": {"type": "string", "format": "binary", "description": "Audacity labels, .lab, JAMS, TextGrid or CSV."},
    "layer": {"type": "string", "default": "", "description": "For labels that do not name their own."},
    "mode": {"type": "string", "enum": ["add", "replace"], "default": "add", "description": "Replace whole layers?"},
}
IMPORT_FORM = {"multipart/form-data": {"schema": {"type": "object", "required": ["file"], "properties": IMPORT_FIELDS}}}


class Stretch(Incoming):
    layer: Layer
    label: ShortText | None = Field(None, examples=["B"])
    start: Time = Field(examples=[12.5])
    end: Time = Field(examples=[41.0])


class AddTag(Stretch):
    action: Literal["add"]
    title: ShortText | None = Field(None, description="Of a piece.", examples=[None])


class ClearStretch(Stretch):
    action: Literal["clear"]


class ChangeTag(Incoming):
    action: Literal["change"]
    tag_id: RowId
    start: Time | None = None
    end: Time | None = None
    label: ShortText | None = None
    title: ShortText | None = Field(None, description="Of a piece. An empty or null one clears it.")


class RejectTag(Incoming):
    action: Literal["reject"]
    tag_id: RowId


class Boundary(Incoming):
    layer: Layer
    time: Time


class AddBoundary(Boundary):
    action: Literal["add_boundary"]
    label: ShortText | None = Field(None, description="For the part after the boundary.")


class MoveBoundary(Boundary):
    action: Literal["move_boundary"]
    to: Time


class RejectBoundary(Boundary):
    action: Literal["reject_boundary"]


CorrectionCreate = AddTag | ChangeTag | RejectTag | ClearStretch | AddBoundary | MoveBoundary | RejectBoundary


class CorrectionRead(Outgoing):
    id: str
    action: str = Field(description="As it was sent, or `import`.", examples=["change"])
    summary: str = Field(examples=["Changed piece 2 at 4:10"])
    layers: list[str] = Field(examples=[["piece"]])
    start: float = Field(examples=[250.0])
    end: float = Field(examples=[611.5])
    created_at: datetime.datetime


def _clipped(asked: CorrectionCreate, duration: float) -> CorrectionCreate:
    """Times are often rounded up, so one just past the recording's end means its end."""
    times = {name: time for name in ("start", "end", "time", "to") if (time := getattr(asked, name, None)) is not None}
    for name, time in times.items():
        if time > duration + labels.END_SLACK_S:
            raise InputError(f"`{name}` is past the recording's end, which is at {duration:.3f} s.")
    return asked.model_copy(update={name: min(time, duration) for name, time in times.items()})


def _understand(session: Session, recording: Recording, asked: CorrectionCreate) -> actions.Correction:
    def tags(**which: object) -> list[Tag]:
        return [as_tag(row) for row in session.execute(TAG_COLUMNS.filter_by(recording_id=recording.id, **which))]

    def tag(tag_id: int) -> Tag:
        if not (found := tags(id=tag_id)):
            raise not_found("tag of this recording")
        return found[0]

    match asked:
        case AddTag():
            return actions.add(asked.layer, asked.label, asked.start, asked.end, asked.title)
        case ChangeTag():
            title = asked.title or ("" if "title" in asked.model_fields_set else None)
            return actions.change(tag(asked.tag_id), asked.start, asked.end, asked.label, title)
        case RejectTag():
            return actions.reject(tag(asked.tag_id))
        case ClearStretch():
            return actions.clear(asked.layer, asked.label, asked.start, asked.end)
        case AddBoundary():
            return actions.add_boundary(asked.layer, tags(layer=asked.layer), asked.time, asked.label)
        case MoveBoundary():
            return actions.move_boundary(asked.layer, tags(layer=asked.layer), asked.time, asked.to)
        case RejectBoundary():
            return actions.reject_boundary(asked.layer, tags(layer=asked.layer), asked.time)
    assert_never(asked)


@router.post("", status_code=201, responses=problems(400, 409, 413))
def correct_recording(
    key: Writer,
    recording_id: RecordingId,
    asked: Annotated[CorrectionCreate, Body(discriminator="action")],
    store: TheStore,
) -> CorrectionRead:
    """Add, change or reject a tag or a boundary, or title a piece. Reanalysis keeps the correction."""
    with needing_file(), store.write() as session:
        recording = find_analysed(session, key, recording_id, to_change=True)
        correction = _understand(session, recording, _clipped(asked, recording.duration or 0))
        row = add_correction(session, store.files, recording, asked.action, correction)
    return CorrectionRead.model_validate(row)


def _import(store: Store, key: Key, recording_id: str, upload: Upload) -> CorrectionRow:
    layer, mode = upload.fields.get("layer", [""]), upload.fields.get("mode", ["add"])
    if len(layer) > 1 or len(mode) > 1 or mode[0].lower() not in ("add", "replace"):
        raise InputError("Give `layer` at most once, and `mode` at most once, as add or replace.")
    with store.read() as session:
        duration = find_analysed(session, key, recording_id).duration
    tags = labels.read_labels(upload.path.read_bytes(), upload.filename, layer=layer[0], duration=duration)
    until = duration if mode[0].lower() == "replace" else None
    correction = actions.import_labels(tags, upload.filename, replace_until=until)
    with needing_file(), store.write() as session:
        recording = find_analysed(session, key, recording_id, to_change=True)
        return add_correction(session, store.files, recording, "import", correction)


@router.post(
    "/import",
    status_code=201,
    responses=problems(400, 408, 409, 413, 415),
    openapi_extra={"requestBody": {"required": True, "content": IMPORT_FORM}},
)
async def import_labels(key: Writer, recording_id: RecordingId, request: Request, store: TheStore) -> CorrectionRead:
    """Lay a file's labels over the analysis, as one correction."""
    async with receive_upload(request, store.files, field_names=("layer", "mode"), limit=labels.MAX_BYTES) as upload:
        return CorrectionRead.model_validate(await run_in_threadpool(_import, store, key, recording_id, upload))


@router.get("")
def list_corrections(key: Reader, recording_id: RecordingId, store: TheStore, paging: Paging) -> Page[CorrectionRead]:
    """The recording's corrections, the newest first."""
    with store.read() as session:
        find_recording(session, key, recording_id)
        query = select(CorrectionRow).filter_by(recording_id=recording_id)
        rows, cursor = paging.fetch(session, query, CorrectionRow.number, descending=True)
    return Page(items=[CorrectionRead.model_validate(row) for row in rows], next=cursor)


@router.delete("/{correction_id}", status_code=204)
def delete_correction(
    key: Writer, recording_id: RecordingId, correction_id: Annotated[str, path_id("correction")], store: TheStore
) -> None:
    """Undo a correction. Later ones still hold."""
    with needing_file(), store.write() as session:
        recording = find_recording(session, key, recording_id, to_change=True)
        row = session.get(CorrectionRow, correction_id)
        if row is None or row.recording_id != recording.id:
            raise not_found("correction")
        undo_correction(session, store.files, recording, row)
