"""From a file to its tags, segments and curves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.analysis import (
    activity,
    dynamics,
    instrument,
    instrument_groups,
    key,
    pace,
    phrases,
    pieces,
    scoring,
    sections,
    segments,
    texture,
    voice,
)
from earmark.analysis.hearing import Listener
from earmark.analysis.models import network
from earmark.analysis.recording import Recording
from earmark.audio.features import extract
from earmark.result import ANALYZER_VERSION, MAX_DURATION_S, Result, Tag
from earmark.tracks import Tracks
from earmark.vocabulary import STANDARD_TUNING_HZ, check_tuning, choose_layers

LAYERS: dict[str, Callable[[Recording], list[Tag]]] = {
    "activity": activity.find,
    "voice": voice.find,
    "instrument_group": instrument_groups.find,
    "instrument": instrument.find,
    "scoring": scoring.find,
    "piece": pieces.find,
    "section": sections.find,
    "phrase": phrases.find,
    "key": key.find,
    "texture": texture.find,
    "pace": pace.find,
    "dynamics": dynamics.find,
}
# The curves that come with a layer.
CURVES: dict[str, Callable[[Recording], dict[str, np.ndarray]]] = {
    "texture": texture.curves,
    "pace": pace.curves,
    "dynamics": dynamics.curves,
}
LAYERS_FROM_PITCH = {"piece", "section", "phrase", "key", "pace"}
DECODING_SHARE = 0.8


@dataclass(frozen=True)
class Analysis:
    result: Result
    tracks: Tracks


def warm_up() -> None:
    """Load the models, so that the first recording does not wait for them."""
    for name in ("listening", "sections", "returns", "harmony", "phrases"):
        network(name)


def run(
    path: str | PathLike[str],
    *,
    layers: Iterable[str] | None = None,
    progress: Callable[[float], None] | None = None,
    max_duration: float = MAX_DURATION_S,
    tuning: float = STANDARD_TUNING_HZ,
    one_core: bool = False,
) -> Analysis:
    """As `earmark.analyze`, with the curves, peaks and embeddings too. `one_core` starts no thread for decoding."""
    chosen, tuning = choose_layers(layers), check_tuning(tuning)
    report = progress or (lambda share: None)
    # The matrices here are too small for BLAS to gain from threads, and one thread gives the same sums every time.
    with threadpool_limits(1):
        listener = Listener()
        features = extract(
            path,
            with_pitch=bool(chosen & LAYERS_FROM_PITCH),
            on_mel=listener.feed,
            progress=lambda share: report(share * DECODING_SHARE),
            max_duration=max_duration,
            one_core=one_core,
        )
        recording = Recording(features, listener.finish(), tuning)
        tags: list[Tag] = []
        curves: dict[str, np.ndarray] = {}
        for done, (layer, find) in enumerate(LAYERS.items(), 1):
            if layer in chosen:
                tags += sorted((tag for tag in recording.get(find) if tag["end"] > tag["start"]), key=_in_order)
                curves |= recording.get(CURVES[layer]) if layer in CURVES else {}
            report(DECODING_SHARE + (1 - DECODING_SHARE) * done / len(LAYERS))

    tracks = Tracks(curves, features.peaks.astype(np.float16), recording.hearing.embeddings)
    described = segments.describe(tags, segments.cut(tags, features.duration))
    for segment in described:
        if texture := tracks.texture(segment["start"], segment["end"]):
            segment["texture"] = texture
    result = Result(
        duration=features.duration, analyzer=ANALYZER_VERSION, tags=tags, segments=described, warnings=features.warnings
    )
    return Analysis(result, tracks)


def _in_order(tag: Tag) -> tuple[float, str]:
    return tag["start"], tag["label"]
