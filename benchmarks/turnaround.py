"""How soon uploads are done, and what a second worker brings.

    python -m benchmarks.turnaround waits FILE... [--stack scaled] [--concert 120]
    python -m benchmarks.turnaround workers FILE...

The files are repeated to each length as stereo MP3, from another frame each time, since equal bytes are analysed once.
A wait runs from sending the upload's last byte to seeing `done`. Needs Linux and the test extra. Exits with 1 if a
target is missed.
"""

import argparse
import importlib
import io
import os
import signal
import statistics
import sys
import time
from collections import deque
from itertools import chain
from pathlib import Path
from typing import Any

from benchmarks.processes import megabytes
from benchmarks.speed import mp3_frames, write_mp3
from benchmarks.stacks import STACKS, servers, serving

held = importlib.import_module("tests.operations.held")

SONG_MINUTES, SONGS = 3, 5
LONG_MINUTES = 10.5  # just too long for the worker of short recordings
Row = tuple[str, str, str, bool]  # what, the figure, the target, and whether it is met


class _Source(io.FileIO):
    def read(self, size: int | None = -1, /) -> bytes:
        self.last_read_at = time.monotonic()
        return super().read(size)


class Uploader:
    def __init__(self, server: Any, frames: list[bytes], poll_s: float = 0.04) -> None:
        self._poll_s = poll_s
        self.api, self._path, self._frames = server.api, server.folder / "recording.mp3", deque(frames)

    def send(self, minutes: float) -> tuple[str, float]:
        """The recording's address, and when its last byte was sent."""
        self._frames.rotate()
        write_mp3(self._path, list(self._frames), minutes)
        os.sync()
        with _Source(self._path) as file:
            response = self.api.post("/v1/recordings", files={"file": file}).raise_for_status()
        return response.headers["Location"], file.last_read_at

    def finish(self, address: str, since: float) -> float:
        """The seconds until it is done. It asks less often as time goes on, to leave the processor to the workers."""
        while (recording := self.api.read(address))["status"] != "done":
            assert recording["status"] != "failed", recording["error"]
            time.sleep(max(self._poll_s, (time.monotonic() - since) / 100))
        return time.monotonic() - since

    def wait(self, minutes: float) -> float:
        """One upload's wait. It is deleted, so that no playback copy is made during the next."""
        address, since = self.send(minutes)
        seconds = self.finish(address, since)
        self.api.delete(address)
        return seconds


def songs(what: str, uploader: Uploader) -> Row:
    waits = [uploader.wait(SONG_MINUTES) for _ in range(SONGS)]
    figure = f"median {statistics.median(waits):.2f} s, worst of {SONGS} {max(waits):.2f} s"
    return f"A {SONG_MINUTES}-minute song, {what}", figure, "1.5 s", max(waits) <= 1.5


def measure_waits(frames: list[bytes], stack: str, concert_minutes: float) -> list[Row]:
    with serving(stack) as server:
        uploader, count = Uploader(server, frames), server.settings["workers"]
        uploader.wait(0.1)
        time.sleep(3)  # until the other workers have started too
        rows = [songs("alone", uploader)]
        wait = uploader.wait(concert_minutes)
        most_s = 25 * concert_minutes / 120
        rows.append((f"A concert of {concert_minutes:g} minutes", f"{wait:.1f} s", f"{most_s:.0f} s", wait <= most_s))
        peak = max(megabytes(pid, "VmHWM") for pid in held.children_of(server.processes[-1].pid))
        most_mb = 500 if concert_minutes <= 180 else 1000
        rows.append(("A worker's peak memory", f"{peak:.0f} MB", f"{most_mb} MB", peak < most_mb))

        concerts = [uploader.send(concert_minutes)[0] for _ in range(count + 2)]
        rows.append(songs(f"behind {len(concerts)} concerts on {count} worker(s)", uploader))
        if sum(server.api.read(concert)["status"] != "done" for concert in concerts) < count:
            sys.exit("A worker was free before the last song was done. Use a longer --concert.")
        for concert in concerts:
            server.api.delete(concert)
    return rows


def measure_workers(frames: list[bytes], recordings: int, minutes: float, rounds: int, poll_s: float) -> list[Row]:
    """Each `earmark worker` has one core. The other servers run wherever there is room.

    Each round times one worker and then both, since a core's speed drifts.
    """
    cores = sorted(os.sched_getaffinity(0))
    with serving("scaled", workers=0) as server:
        uploader, workers = Uploader(server, frames, poll_s), list[list[int]]()

        def send_to(chosen: list[list[int]], number: int) -> None:
            for pid in chain(*chosen):
                os.kill(pid, number)

        def pause() -> None:
            servers.wait_for(lambda: not server.store.files.names())
            send_to(workers, signal.SIGSTOP)

        def speed_of(chosen: list[list[int]]) -> float:
            addresses = [uploader.send(minutes)[0] for _ in range(recordings)]
            began = time.monotonic()
            send_to(chosen, signal.SIGCONT)
            seconds = max(uploader.finish(address, began) for address in addresses)
            for address in addresses:
                server.api.delete(address)
            pause()
            return recordings * minutes * 60 / seconds

        for core in (cores[0], cores[-1]):
            os.sched_setaffinity(0, {core})
            parent = held.start_workers(server)
            os.sched_setaffinity(0, cores)
            uploader.wait(LONG_MINUTES)  # warms the new worker up
            workers.append(held.children_of(parent.pid))
            pause()
        ones, twos = zip(*((speed_of([workers[turn % 2]]), speed_of(workers)) for turn in range(rounds)), strict=True)
        send_to(workers, signal.SIGCONT)
    gains = sorted(two / one for one, two in zip(ones, twos, strict=True))
    gain = statistics.median(gains)
    return [
        ("One Celery worker", f"{statistics.median(ones):.0f} times real time", "", True),
        ("Two Celery workers", f"{statistics.median(twos):.0f} times real time", "", True),
        ("Two against one", f"{gain:.2f}, from {gains[0]:.2f} to {gains[-1]:.2f}", "1.8", gain >= 1.8),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("waits", "workers"))
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--stack", choices=STACKS, default="embedded", help="for `waits`")
    parser.add_argument("--concert", type=float, default=120, help="minutes, for `waits`")
    parser.add_argument("--recordings", type=int, default=6, help="an even number, for `workers`")
    parser.add_argument("--minutes", type=float, default=20, help="of each recording, above 10, for `workers`")
    parser.add_argument("--rounds", type=int, default=11, help="whose median counts, for `workers`")
    parser.add_argument("--poll", type=float, default=0.2, help="seconds between polls, for `workers`")
    args = parser.parse_args()
    frames = mp3_frames(args.files)
    if args.part == "waits":
        rows = measure_waits(frames, args.stack, args.concert)
    else:
        rows = measure_workers(frames, args.recordings, args.minutes, args.rounds, args.poll)
    print("| What | Measured | Target |\n|---|---|---|")
    for what, figure, target, is_met in rows:
        print(f"| {what} | {figure} | {target}{'' if is_met else ' (missed)'} |")
    return int(not all(is_met for *_, is_met in rows))


if __name__ == "__main__":
    sys.exit(main())
