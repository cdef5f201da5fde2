"""Run the listening network over the mel spectrogram as it streams past."""

from dataclasses import dataclass

import numpy as np

from earmark.analysis.models import network
from earmark.audio.spectra import MEL_BANDS, MEL_RATE_HZ
from earmark.tracks import CURVE_RATE_HZ
from earmark.vocabulary import LABELS

# Labels of these layers are heard each for itself; in the other layers they compete, and sum to 1.
INDEPENDENT = {"activity": ("music", "speech", "applause", "singing"), "instrument_group": LABELS["instrument_group"]}
COMPETING = {layer: LABELS[layer] for layer in ("instrument", "voice", "scoring")}
OUTPUTS = [(layer, label) for layer, labels in (INDEPENDENT | COMPETING).items() for label in labels]
MELS_PER_FRAME = MEL_RATE_HZ // CURVE_RATE_HZ
CONTEXT_S = 2
CHUNK_S = 40


def columns(layer: str) -> slice:
    found = [index for index, (name, _) in enumerate(OUTPUTS) if name == layer]
    return slice(found[0], found[-1] + 1)


@dataclass(frozen=True)
class Hearing:
    probabilities: np.ndarray  # (frames at CURVE_RATE_HZ, OUTPUTS)
    embeddings: np.ndarray  # (seconds, EMBEDDING_SIZE)

    def of(self, layer: str, label: str) -> np.ndarray:
        return self.probabilities[:, OUTPUTS.index((layer, label))].astype(np.float32)

    def layer(self, layer: str) -> np.ndarray:
        return self.probabilities[:, columns(layer)].astype(np.float32)


class Listener:
    """Feed it whole seconds of mel frames, then call `finish`."""

    def __init__(self) -> None:
        self._network = network("listening")
        self._waiting = np.zeros((0, MEL_BANDS), np.float32)
        self._heard_s = 0  # at the start of `_waiting`, kept only as context
        self._probabilities: list[np.ndarray] = []
        self._embeddings: list[np.ndarray] = []

    def feed(self, mel: np.ndarray) -> None:
        self._waiting = np.concatenate([self._waiting, mel])
        while len(self._waiting) >= (self._heard_s + CHUNK_S + CONTEXT_S) * MEL_RATE_HZ:
            self._hear(CHUNK_S)
            self._waiting = self._waiting[(self._heard_s + CHUNK_S - CONTEXT_S) * MEL_RATE_HZ :]
            self._heard_s = CONTEXT_S

    def finish(self) -> Hearing:
        self._hear(len(self._waiting) // MEL_RATE_HZ - self._heard_s)
        return Hearing(np.concatenate(self._probabilities), np.concatenate(self._embeddings))

    def _hear(self, seconds: int) -> None:
        end_s = self._heard_s + seconds
        mel = self._waiting[None, : (end_s + CONTEXT_S) * MEL_RATE_HZ]
        kept = slice(self._heard_s * CURVE_RATE_HZ, end_s * CURVE_RATE_HZ)
        probabilities, embeddings = (output[0, kept] for output in self._network.run(None, {"mel": mel}))
        self._probabilities.append(probabilities.astype(np.float16))
        self._embeddings.append(embeddings.reshape(seconds, CURVE_RATE_HZ, -1).mean(axis=1).astype(np.float16))
