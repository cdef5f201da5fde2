"""Read any recording as blocks of mono samples at one rate. Time is the count of decoded samples."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from os import PathLike
from pathlib import Path

import av
import numpy as np
import soxr
from av.audio.stream import AudioStream
from av.container import InputContainer

from earmark.audio.truncation import is_cut_short
from earmark.errors import InputError
from earmark.result import MAX_DURATION_S

SAMPLE_RATE_HZ = 16_000
# Demuxers that read only the file itself. Playlists (hls, concat, dash) would open other files or URLs.
CONTAINERS = "wav,w64,aiff,caf,au,flac,mp3,aac,ac3,eac3,ogg,matroska,mov,avi,asf,flv,mpeg,mpegts,mxf,wv,ape,amr,dsf"
PLAYLIST_STARTS = (b"#extm3u", b"ffconcat", b"[playlist]")
BLOCK_SAMPLES = 1 << 16
MAX_AMPLITUDE = 1000.0
# Beyond these a header is damaged, and a few bytes would resample to gigabytes. DSD512 decodes at 2.8 MHz.
LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 4000, 3_000_000
MAX_CHANNELS = 64  # FFmpeg's converter takes no more
HEADER_SLACK_S = 60


@dataclass(frozen=True)
class Probe:
    duration: float | None
    container: str
    codec: str
    sample_rate: int
    channels: int


@contextmanager
def open_audio(path: str | PathLike[str]) -> Iterator[tuple[InputContainer, AudioStream]]:
    """Open a file's main sound track, or say why it has none."""
    with Path(path).open("rb") as file:
        head = file.read(512)
    if not head:
        raise InputError("The file is empty.")
    try:
        container = av.open(
            f"file:{Path(path).absolute()}",
            options={"format_whitelist": CONTAINERS, "protocol_whitelist": "file"},
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        raise InputError(_why_unreadable(head)) from error
    with container:
        stream = container.streams.best("audio")
        if not isinstance(stream, AudioStream):
            if container.streams.video:
                raise InputError("The file is a video or picture without an audio track.")
            raise InputError(_why_unreadable(head))
        if stream.codec_context is None:
            raise InputError("The audio is in a codec that Earmark cannot decode.")
        if stream.codec_context.rate:  # some streams state it only in their frames
            _check_format(stream.codec_context.rate, stream.codec_context.channels)
        stream.codec_context.thread_count = 1
        yield container, stream


def _check_format(rate: int, channels: int) -> None:
    if not LOWEST_RATE_HZ <= rate <= HIGHEST_RATE_HZ:
        raise InputError(
            f"The sample rate of {rate:,} Hz is not from {LOWEST_RATE_HZ:,} to {HIGHEST_RATE_HZ:,} Hz. "
            "The file's header may be damaged."
        )
    if channels > MAX_CHANNELS:
        raise InputError(f"The audio has {channels} channels, and the limit is {MAX_CHANNELS}.")


def _why_unreadable(head: bytes) -> str:
    if head.removeprefix(b"\xef\xbb\xbf").lstrip().lower().startswith(PLAYLIST_STARTS):
        return "The file is a playlist, not audio. Send the recording that it points to."
    if all(byte >= 32 or byte in b"\t\r\n" for byte in head):
        return "The file is text, not audio."
    if head[4:8] == b"ftyp":
        return "The MP4 file is truncated or damaged: its index is missing, so no audio can be decoded."
    return "The file is not audio in a format that Earmark reads, or its header is damaged."


def probe(path: str | PathLike[str]) -> Probe:
    """What a file's header says, without decoding it."""
    with open_audio(path) as (container, stream):
        codec = stream.codec_context
        return Probe(_stated_duration(container, stream), container.format.name, codec.name, codec.rate, codec.channels)


def _stated_duration(container: InputContainer, stream: AudioStream) -> float | None:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return container.duration / av.time_base if container.duration else None


def checked_duration(path: str | PathLike[str], max_duration: float) -> float:
    """A recording's rough length, found without decoding. Refuses one that is longer than `max_duration`."""
    with open_audio(path) as (container, stream):
        duration = _stated_duration(container, stream)
        # Without a header, the length of a bare stream is a guess from its first frames' bit rate.
        is_guess = container.format.name in ("mp3", "aac")
    if duration is None or (is_guess and duration > max_duration):
        return _counted_duration(path, max_duration)
    _refuse_beyond(max_duration, duration)
    return duration


def _counted_duration(path: str | PathLike[str], max_duration: float) -> float:
    duration = 0.0
    with open_audio(path) as (container, stream):
        for packet in _packets(container, stream):
            duration += (packet.duration or 0) * float(stream.time_base or 0)
            _refuse_beyond(max_duration, duration)
    return duration


def _refuse_beyond(max_duration: float, duration: float) -> None:
    if duration > max_duration + 0.1:  # codecs pad the last frame
        limit = f"{max_duration / 3600:g} hours" if max_duration >= 3600 else f"{max_duration:g} seconds"
        raise InputError(f"The recording is longer than the limit of {limit}.")


def _packets(container: InputContainer, stream: AudioStream) -> Iterator[av.Packet]:
    """A stream's packets, up to the point where the container is too damaged to go on."""
    try:
        yield from container.demux(stream)
    except av.FFmpegError:
        return


class Decoder:
    """Iterate for float32 blocks. Afterwards, `duration` and `warnings` say what was found."""

    def __init__(
        self, path: str | PathLike[str], *, rate: int = SAMPLE_RATE_HZ, max_duration: float = MAX_DURATION_S
    ) -> None:
        self.path = Path(path)
        self.rate = rate
        self.max_duration = max_duration
        self.duration = 0.0
        self.warnings: list[str] = []
        self._damaged_packets = 0

    def __iter__(self) -> Iterator[np.ndarray]:
        with open_audio(self.path) as (container, stream):
            stated = _stated_duration(container, stream)
            trusted_until = 2 * stated + HEADER_SLACK_S if stated else math.inf
            # Rate, layout and sample format can all change in the middle of a broadcast capture.
            runs = groupby(self._frames(container, stream), lambda f: (f.rate, f.layout.nb_channels, f.format.name))
            for (rate, channels, _), frames in runs:
                _check_format(rate, channels)
                resampler = soxr.ResampleStream(rate, self.rate, 1, quality="MQ")
                downmix = _Downmix(channels)
                for block in _gather(frames):
                    self.duration += block.shape[1] / rate
                    _refuse_beyond(self.max_duration, self.duration)
                    if self.duration > trusted_until:  # the header is wrong, and may hide days of sound
                        _counted_duration(self.path, self.max_duration)
                        trusted_until = math.inf
                    yield resampler.resample_chunk(downmix(block))
                yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
            if self.duration < 0.001:
                raise InputError("The file holds no audio that can be decoded.")
            if is_cut_short(self.path, container, stream, stated, self.duration):
                self.warnings.append(f"The file is truncated: only the first {self.duration:.1f} s could be decoded.")
            elif self._damaged_packets:
                self.warnings.append(
                    f"The file is damaged or truncated: {self._damaged_packets} of its packets could not be decoded."
                )

    def _frames(self, container: InputContainer, stream: AudioStream) -> Iterator[av.AudioFrame]:
        for packet in _packets(container, stream):
            try:
                yield from stream.decode(packet)
            except av.FFmpegError:
                self._damaged_packets += 1


def _gather(frames: Iterator[av.AudioFrame]) -> Iterator[np.ndarray]:
    """Join small frames of one format into (channels, samples) blocks, since numpy's cost is per call."""
    fifo = av.AudioFifo()
    to_floats = av.AudioResampler(format="flt")  # only one: each holds FFmpeg's threads until it is collected
    for frame in frames:
        frame.pts = None
        fifo.write(frame)
        if fifo.samples >= BLOCK_SAMPLES:
            yield _as_floats(fifo.read(), to_floats)
    if fifo.samples:
        yield _as_floats(fifo.read(), to_floats)


def _as_floats(frame: av.AudioFrame | None, to_floats: av.AudioResampler) -> np.ndarray:
    assert frame is not None
    channels = frame.layout.nb_channels
    if frame.format.name == "fltp" and channels < 8:
        return frame.to_ndarray()
    # Interleaved, because PyAV cannot list eight planes or more.
    (packed,) = to_floats.resample(frame)
    return packed.to_ndarray().reshape(-1, channels).T


class _Downmix:
    """The mean of the channels, with any that is wired in opposite polarity turned over first."""

    MEMORY = 0.9
    INVERTED_BELOW = -0.6

    def __init__(self, channels: int) -> None:
        self._covariance = np.zeros((channels, channels))

    def __call__(self, block: np.ndarray) -> np.ndarray:
        if not -MAX_AMPLITUDE <= block.min() <= block.max() <= MAX_AMPLITUDE:
            block = np.where(np.abs(block) <= MAX_AMPLITUDE, block, 0)  # NaN and infinity too
        sparse = np.ascontiguousarray(block[:, ::7])
        self._covariance = self.MEMORY * self._covariance + sparse @ sparse.T
        power = self._covariance.diagonal()
        loudest = power.argmax()
        inverted = self._covariance[loudest] < self.INVERTED_BELOW * np.sqrt(power * power[loudest])
        signs = np.where(inverted == inverted[0], 1, -1)
        return (signs / len(block)).astype(np.float32) @ block


def load(path: str | PathLike[str], *, rate: int = SAMPLE_RATE_HZ) -> np.ndarray:
    """A whole file as mono samples: for short files only."""
    return np.concatenate(list(Decoder(path, rate=rate)))
