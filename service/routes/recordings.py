"""Upload, list, edit, reanalyse and delete recordings."""

import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import AliasPath, BeforeValidator, ConfigDict, Field, ValidationError
from sqlalchemy import ColumnElement, bindparam, select
from sqlalchemy.orm import Session, contains_eager
from starlette.concurrency import run_in_threadpool

from earmark.errors import InputError
from earmark.search.query import fold
from earmark.search.shard import TEXT_FIELDS
from earmark.store import Store, recordings
from earmark.store.search import note_catalogue_change
from earmark.store.tables.jobs import Job
from earmark.store.tables.keys import Key
from earmark.store.tables.recordings import Recording
from earmark.vocabulary import AUDIO_LAYERS, TUNING_RANGE_HZ
from service.access import Reader, RecordingId, Writer, find_recording, visible_to
from service.context import TheDispatcher, TheSettings, TheStore
from service.fields import Date, Incoming, Layers, Outgoing, ShortText, as_list
from service.paging import Page, Paging
from service.problems import problems
from service.routing import api_router
from service.uploads import Upload, receive_upload

router = api_router("/recordings", "Recordings")
Status = Literal["queued", "running", "done", "failed"]
LIST_FIELDS = ("performers", "layers")


def _read_hertz(value: Any) -> Any:
    return value.lower().removesuffix("hz").replace(",", ".").strip() if isinstance(value, str) else value


def _read_names(value: Any) -> Any:
    return [] if value in (None, "") else as_list(value)


Tuning = Annotated[float, Field(ge=TUNING_RANGE_HZ[0], le=TUNING_RANGE_HZ[1]), BeforeValidator(_read_hertz)]


class Catalogue(Incoming):
    title: ShortText | None = Field(None, examples=["Spring gala"])
    date: Date | None = Field(None, examples=["2024-03-14"])
    venue: ShortText | None = Field(None, examples=["Town Hall"])
    performers: Annotated[list[ShortText], BeforeValidator(_read_names)] = Field(
        [], max_length=200, examples=[["City Orchestra"]]
    )
    work: ShortText | None = Field(None, examples=["Symphony No. 3"])
    external_id: ShortText | None = Field(None, description="Your own catalogue's id.", examples=["TH-0412"])
    tuning: Tuning | None = Field(None, description="The players' A in Hz; 440 by default.", examples=[415])


class AnalysisOptions(Incoming):
    layers: Layers = Field(
        list(AUDIO_LAYERS), description="The layers to make; all by default.", examples=[["activity", "piece"]]
    )


class RecordingCreate(AnalysisOptions, Catalogue):
    pass


class RecordingRead(Outgoing, Catalogue):
    model_config = ConfigDict(extra="ignore")  # generated clients must allow for fields that come later

    id: str = Field(examples=["0b6f3c0e-5a0d-4a55-9d0c-7f1f4d3f8a21"])
    status: Status = Field(validation_alias=AliasPath("analysis", "status"), examples=["done"])
    progress: float = Field(validation_alias=AliasPath("analysis", "progress"), description="0 to 1.", examples=[1])
    error: str | None = Field(
        validation_alias=AliasPath("analysis", "error"), description="Why the analysis failed.", examples=[None]
    )
    warnings: list[str] = Field(description="Such as that the file is truncated.", examples=[[]])
    duration: float | None = Field(description="From the file's header, until it is analysed.", examples=[612.4])
    analyzer: str | None = Field(description="The version that last analysed it.", examples=["1"])
    layers: list[str] = Field(description="The layers analysed so far.", examples=[["activity", "piece"]])
    filename: str = Field(examples=["gala.flac"])
    size: int = Field(description="Bytes.", examples=[61_240_000])
    sha256: str = Field(description="The original's checksum, in hexadecimal.")
    container: str = Field(examples=["flac"])
    codec: str = Field(examples=["flac"])
    sample_rate: int = Field(examples=[48_000])
    channels: int = Field(examples=[2])
    created_at: datetime.datetime


def _upload_form() -> dict[str, Any]:
    """The form is streamed, not declared to FastAPI, so its OpenAPI description is built here."""
    fields: dict[str, Any] = {"file": {"type": "string", "format": "binary", "description": "Audio, or a video."}}
    for name, field in RecordingCreate.model_fields.items():
        # The page would fill the form with an `example`, and send it as the user's own.
        (shown,) = field.examples or [""]
        example = ",".join(shown) if isinstance(shown, list) else shown
        kind = {"type": "array", "items": {"type": "string"}, "default": []} if name == "performers" else {}
        description = f"{field.description or ''} For example, `{example}`.".strip()
        fields[name] = {"type": "string", "default": "", "description": description} | kind
    form = {
        "schema": {"type": "object", "required": ["file"], "properties": fields},
        "encoding": {"performers": {"explode": True}},
    }
    return {"requestBody": {"required": True, "content": {"multipart/form-data": form}}}


def read_form(given: dict[str, list[str]]) -> RecordingCreate:
    if repeated := [name for name, values in given.items() if len(values) > 1 and name not in LIST_FIELDS]:
        raise InputError(f"The field `{repeated[0]}` is given more than once.")
    fields = {name: values if name in LIST_FIELDS else values[0] for name, values in given.items()}
    try:
        return RecordingCreate.model_validate(fields)
    except ValidationError as error:
        raise RequestValidationError([{**f, "loc": ("body", *f["loc"])} for f in error.errors()]) from None


def describe_file(path: Path, form: RecordingCreate, max_duration: float, **known: str) -> Recording:
    """A new recording's row, or an error if the file cannot be used."""
    from earmark.audio.decode import checked_duration, probe  # loads FFmpeg, which most requests do not need

    header = probe(path)
    return Recording(
        **form.model_dump(exclude={"layers"}),
        **known,
        size=path.stat().st_size,
        container=header.container,
        codec=header.codec,
        sample_rate=header.sample_rate,
        channels=header.channels,
        duration=checked_duration(path, max_duration),
    )


def _accept(store: Store, key: Key, upload: Upload, max_duration: float) -> Recording:
    form, sha256 = read_form(upload.fields), upload.hash.hexdigest()
    recording = describe_file(upload.path, form, max_duration, owner_id=key.id, filename=upload.filename, sha256=sha256)
    recordings.add_recording(store, recording, upload.path, set(form.layers))
    return recording


def _catalogued_with(session: Session, words: list[str], visible: ColumnElement[bool]) -> ColumnElement[bool]:
    """Matched here, as search matches them: SQL cannot ignore accents. The ids are inlined, to escape its limits."""
    columns = (getattr(Recording, name) for name in ("id", "performers", *TEXT_FIELDS))
    rows = session.execute(select(*columns).where(visible))
    texts = {row.id: fold(" ".join(filter(None, [*row.performers, *row[2:]]))) for row in rows}
    found = [recording_id for recording_id, text in texts.items() if all(word in text for word in words)]
    return Recording.id.in_(bindparam("found", found, literal_execute=True))


def _queued(recording: Recording, request: Request, response: Response) -> RecordingRead:
    response.headers["Location"] = request.url_for("get_recording", recording_id=recording.id).path
    return RecordingRead.model_validate(recording)


@router.post("", status_code=202, responses=problems(400, 408, 413, 415, 507), openapi_extra=_upload_form())
async def upload_recording(
    key: Writer, request: Request, response: Response, store: TheStore, settings: TheSettings, queue: TheDispatcher
) -> RecordingRead:
    """Store a file and queue its analysis. Poll the address in `Location` until `status` is `done` or `failed`."""
    names = RecordingCreate.model_fields
    async with receive_upload(request, store.files, field_names=names, limit=settings.max_upload_size) as upload:
        recording = await run_in_threadpool(_accept, store, key, upload, settings.max_duration)
    queue.wake()
    return _queued(recording, request, response)


@router.get("")
def list_recordings(
    key: Reader,
    store: TheStore,
    paging: Paging,
    status: Status | None = None,
    external_id: Annotated[ShortText | None, Query()] = None,
    sha256: Annotated[str | None, Query(pattern="^[0-9a-fA-F]{64}$", description="Uploads of this file.")] = None,
    q: Annotated[ShortText, Query(description="Words, each in a catalogue field or the file's name.")] = "",
) -> Page[RecordingRead]:
    """The recordings that this key may see, newest first."""
    wanted = ((Job.status, status), (Recording.external_id, external_id), (Recording.sha256, sha256 and sha256.lower()))
    query = select(Recording).join(Recording.analysis).options(contains_eager(Recording.analysis))
    query = query.where(visible_to(key), *(column == value for column, value in wanted if value))
    with store.read() as session:
        if words := fold(q).split():
            query = query.where(_catalogued_with(session, words, visible_to(key)))
        rows, cursor = paging.fetch(session, query, Recording.created_at, Recording.id, descending=True)
    return Page(items=[RecordingRead.model_validate(row) for row in rows], next=cursor)


@router.get("/{recording_id}")
async def get_recording(key: Reader, recording_id: RecordingId, store: TheStore) -> RecordingRead:
    """A recording's catalogue fields, and how far its analysis has come."""

    def find() -> Recording:
        with store.glance() as session:
            return find_recording(session, key, recording_id)

    # Apps poll this, and FastAPI would give a plain function a second trip to a thread, to check its answer.
    return RecordingRead.model_validate(await run_in_threadpool(find))


@router.patch("/{recording_id}", responses=problems(400, 413))
def edit_recording(
    key: Writer, recording_id: RecordingId, changes: Catalogue, store: TheStore, queue: TheDispatcher
) -> RecordingRead:
    """Change the catalogue fields that are sent. A null clears one. A new `tuning` finds the keys again."""
    with store.write() as session:
        recording = find_recording(session, key, recording_id, to_change=True)
        tuning = recording.tuning
        for name, value in changes.model_dump(exclude_unset=True).items():
            setattr(recording, name, value)
        note_catalogue_change(session, recording.id)
        if recording.tuning != tuning and "key" in (*recording.layers, *recording.analysis.options["layers"]):
            # Where the first analysis failed, `key` alone would pass for all that was asked.
            layers = {"key"} if recording.analyzer else set(recording.analysis.options["layers"])
            recordings.queue_analysis(session, recording, layers)
    queue.wake()
    return RecordingRead.model_validate(recording)


@router.delete("/{recording_id}", status_code=204)
def delete_recording(key: Writer, recording_id: RecordingId, store: TheStore) -> None:
    """Delete a recording with its tags, markers and files, and stop its analysis."""
    with store.read() as session:
        recording = find_recording(session, key, recording_id)
    recordings.delete_recording(store, recording)


@router.post("/{recording_id}/reanalyse", status_code=202, responses=problems(400, 413))
def reanalyse_recording(
    key: Writer,
    recording_id: RecordingId,
    request: Request,
    response: Response,
    store: TheStore,
    queue: TheDispatcher,
    options: AnalysisOptions | None = None,
) -> RecordingRead:
    """Analyse again: all layers, or those named. The earlier tags are served until the new ones replace them."""
    with store.write() as session:
        recording = find_recording(session, key, recording_id, to_change=True)
        recordings.queue_analysis(session, recording, set(options.layers if options else AUDIO_LAYERS))
    queue.wake()
    return _queued(recording, request, response)
