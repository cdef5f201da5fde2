"""Make and undo corrections. Lock the recording first."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from earmark.corrections.actions import Correction
from earmark.errors import InputError
from earmark.store.files import Files
from earmark.store.results import load_tracks, rebuild_segments, rebuild_tags
from earmark.store.tables.corrections import CorrectionRow
from earmark.store.tables.recordings import Recording

# Each change lays all of a recording's corrections over its tags again, while other writers wait.
MAX_CORRECTIONS = 5_000
MAX_STRETCHES = 50_000
MAX_PATCHES = 500


def add_correction(
    session: Session, files: Files, recording: Recording, action: str, correction: Correction
) -> CorrectionRow:
    spans = [span for patch in correction.patches for span in patch["spans"]]
    totals = select(func.count(), func.max(CorrectionRow.number), func.sum(CorrectionRow.size))
    count, last, size = session.execute(totals.where(CorrectionRow.recording_id == recording.id)).one()
    if count >= MAX_CORRECTIONS or (size or 0) + len(spans) > MAX_STRETCHES:
        raise InputError(
            f"A recording can have {MAX_CORRECTIONS:,} corrections, of {MAX_STRETCHES:,} stretches in all. Undo some."
        )
    if len(correction.patches) > MAX_PATCHES:
        raise InputError(f"One import can have {MAX_PATCHES} different labels in layers with overlaps.")
    row = CorrectionRow(
        **correction._asdict(),
        recording_id=recording.id,
        number=(last or 0) + 1,
        action=action,
        layers=sorted({patch["layer"] for patch in correction.patches}),
        start=min(start for start, _ in spans),
        end=max(end for _, end in spans),
        size=len(spans),
    )
    session.add(row)
    _refresh(session, files, recording, row.layers)
    return row


def undo_correction(session: Session, files: Files, recording: Recording, row: CorrectionRow) -> None:
    session.delete(row)
    _refresh(session, files, recording, row.layers)


def _refresh(session: Session, files: Files, recording: Recording, layers: list[str]) -> None:
    rebuild_tags(session, recording, layers)
    rebuild_segments(session, recording, load_tracks(files, recording))
