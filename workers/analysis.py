"""The analysis job."""

from collections.abc import Set

from earmark.result import Result
from earmark.store.files import name_in, original
from earmark.store.keeping import adding
from earmark.store.playback import copy_job, queue_copy
from earmark.store.results import save_analysis
from earmark.store.tables.recordings import Recording
from earmark.store.twins import twins_analysis
from earmark.tracks import Tracks
from earmark.vocabulary import STANDARD_TUNING_HZ
from workers.task import Task


def analyse(task: Task) -> None:
    store, layers = task.store, frozenset(task.job.options["layers"])
    with store.read() as session:
        recording = task.recording(session)
        known = twins_analysis(session, store.files, recording, layers) if task.job.options.get("reuse") else None
    result, tracks, plays = known or _listen(task, recording, layers)
    with adding(store, name_in(recording.sha256)) as settle, task.finishing() as session:
        settle(session)
        recording = task.recording(session)
        recording.plays_in_browser = plays
        save_analysis(session, store.files, recording, layers, result, tracks)
        if not plays or copy_job(session, recording):  # one that was asked for may have failed
            queue_copy(session, recording, awaited=False)


def _listen(task: Task, recording: Recording, layers: Set[str]) -> tuple[Result, Tracks, bool]:
    from earmark import pipeline  # kept out of the API process
    from earmark.audio.cut import plays_in_browser

    with task.store.files.on_disk(original(recording.sha256)) as audio:
        analysis = pipeline.run(
            audio,
            layers=layers,
            progress=task.progress,
            max_duration=task.settings.max_duration,
            tuning=recording.tuning or STANDARD_TUNING_HZ,
        )
        # A browser counts damaged packets that the analysis left out, so its clock would differ.
        return analysis.result, analysis.tracks, not analysis.result["warnings"] and plays_in_browser(audio)
