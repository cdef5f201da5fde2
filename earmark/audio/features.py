"""One pass over a recording that keeps only frame-rate features, never the waveform."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from os import PathLike

import numpy as np

from earmark.audio.ahead import reading_ahead
from earmark.audio.decode import SAMPLE_RATE_HZ, Decoder, checked_duration
from earmark.audio.spectra import MARGIN, MEL_BANDS, MEL_HOP, MEL_RATE_HZ, PITCH_RATE_HZ, PitchTracker, mel_power
from earmark.cores import CORES
from earmark.result import MAX_DURATION_S

__all__ = ["MEL_RATE_HZ", "PITCH_RATE_HZ", "Features", "extract", "from_blocks"]

BLOCK_S = 20
COARSE_BANDS = 32
MELS_PER_BAND = MEL_BANDS // COARSE_BANDS
FLOOR_DB = -140.0
ONSET_RANGE_DB = 60.0


@dataclass
class Features:
    """Frame i at rate r covers i / r to (i + 1) / r seconds. Frames run on to the next whole second."""

    level: np.ndarray  # dBFS at MEL_RATE_HZ
    peaks: np.ndarray  # largest absolute sample at MEL_RATE_HZ
    onsets: np.ndarray  # mean rise of the mel bands, in dB, at MEL_RATE_HZ
    bands: np.ndarray  # (frames, COARSE_BANDS) dB at PITCH_RATE_HZ
    flatness: np.ndarray  # how little the mel bands stand out from their neighbours, 0 to 1, at PITCH_RATE_HZ
    pitch: np.ndarray  # (frames, 88) magnitudes of MIDI notes 21 to 108 at PITCH_RATE_HZ; empty if not asked for
    duration: float = 0.0
    warnings: list[str] = field(default_factory=list)


def extract(
    path: str | PathLike[str],
    *,
    with_pitch: bool = True,
    on_mel: Callable[[np.ndarray], None] | None = None,
    progress: Callable[[float], None] | None = None,
    max_duration: float = MAX_DURATION_S,
    one_core: bool = False,
) -> Features:
    """Decode a file once. `on_mel` gets each block of the mel spectrogram, which is too large to keep.

    A second thread decodes, unless `one_core` or there is no other core. Callbacks run in the caller's.
    """
    expected = max(checked_duration(path, max_duration), 1.0)
    decoder = Decoder(path, max_duration=max_duration)

    def after_block(mel: np.ndarray) -> None:
        if on_mel:
            on_mel(mel)
        if progress:
            progress(min(decoder.duration / expected, 1.0))

    with (nullcontext if one_core or CORES == 1 else reading_ahead)(_padded_blocks(decoder)) as blocks:
        features = _measure(blocks, with_pitch, after_block)
    features.duration, features.warnings = round(decoder.duration, 3), decoder.warnings
    return features


def from_blocks(
    samples: Iterable[np.ndarray], *, with_pitch: bool = True, on_mel: Callable[[np.ndarray], None] | None = None
) -> Features:
    """Features of mono float32 samples at SAMPLE_RATE_HZ, which may come in blocks of any size."""
    return _measure(_padded_blocks(samples), with_pitch, on_mel)


def _measure(blocks: Iterable[np.ndarray], with_pitch: bool, on_mel: Callable[[np.ndarray], None] | None) -> Features:
    kept: dict[str, bytearray] = defaultdict(bytearray)  # grows in place, where joining blocks would hold all twice
    layouts = {}
    track_pitch = PitchTracker()
    last_mel = np.zeros((2, MEL_BANDS), np.float32)
    for padded in blocks:
        mel = mel_power(padded)
        if on_mel:
            on_mel(mel)
        frames = padded[MARGIN:-MARGIN].reshape(-1, MEL_HOP)
        pairs = (mel[::2] + mel[1::2]) / 2
        block = {
            "level": decibels(frames.var(axis=1)),
            "peaks": np.abs(frames).max(axis=1),
            "onsets": _onsets(np.concatenate([last_mel, mel])),
            "bands": decibels(np.sum([pairs[:, band::MELS_PER_BAND] for band in range(MELS_PER_BAND)], axis=0)),
            "flatness": _flatness(pairs),
            "pitch": track_pitch(padded).clip(max=6e4) if with_pitch else np.zeros(0),
        }
        for name, values in block.items():
            layouts[name] = np.dtype((np.float16, values.shape[1:]) if values.ndim > 1 else np.float32)
            kept[name] += values.astype(layouts[name].base).tobytes()
        last_mel = mel[-2:]
    tracks = {name: np.frombuffer(kept[name], layout) for name, layout in layouts.items()}
    return Features(**tracks, duration=len(tracks["level"]) / MEL_RATE_HZ, warnings=[])


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + np.float32(10 ** (FLOOR_DB / 10)))


def _onsets(mel: np.ndarray) -> np.ndarray:
    """Rise over two frames, measured from the loudest neighbouring band so that vibrato is no onset."""
    before, after = mel[:-2], mel[2:, 1:-1]
    floor = np.maximum(before.max(axis=1), after.max(axis=1))[:, None] * 10 ** (-ONSET_RANGE_DB / 10) + 1e-14
    widened = np.maximum(np.maximum(before[:, :-2], before[:, 2:]), before[:, 1:-1])
    return 10 * np.log10(np.maximum((after + floor) / (widened + floor), 1)).mean(axis=1)


def _flatness(mel: np.ndarray) -> np.ndarray:
    """Geometric over arithmetic mean within groups of bands, so that the spectrum's tilt does not count."""
    groups = mel.reshape(len(mel), -1, 16) + 1e-14
    means = groups.mean(axis=2)
    weights = means**0.3
    return (np.exp(np.log(groups).mean(axis=2)) / means * weights).sum(axis=1) / weights.sum(axis=1)


def _padded_blocks(samples: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Blocks of whole seconds, so that frames never drift, each with MARGIN samples of its neighbours."""
    size = BLOCK_S * SAMPLE_RATE_HZ
    waiting, count = [np.zeros(MARGIN, np.float32)], MARGIN
    for block in samples:
        waiting.append(block)
        count += len(block)
        if count >= size + 2 * MARGIN:
            joined = np.concatenate(waiting)
            while len(joined) >= size + 2 * MARGIN:
                yield joined[: size + 2 * MARGIN]
                joined = joined[size:]
            waiting, count = [joined], len(joined)
    padding = -(count - MARGIN) % SAMPLE_RATE_HZ + MARGIN
    yield np.concatenate([*waiting, np.zeros(padding, np.float32)])
