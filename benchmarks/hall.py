"""A full hall presses at once while a recording is analysed: `python -m benchmarks.hall`.

Each listener opens a connection of their own from 127.0.0.1, at a random moment within the span. Latency runs from that
moment to the end of the answer, so a generator that falls behind counts against the server. Needs Linux and the test
extra. Exits with 1 if a press is lost, doubled or refused, if the 95th percentile is 200 ms or more, or if the
analysis ended before the presses.
"""

import argparse
import asyncio
import json
import resource
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import soundfile
import uvloop

from benchmarks.processes import processor_ms
from benchmarks.stacks import STACKS, servers, serving
from earmark.demo import write_demo

TARGET_MS = 200
HOLD_S = 5
CONCERT_REPEATS = 90  # of the demo, so that the analysis outlasts the presses


async def press(port: int, path: str, token: str, marker_id: str, due: float, batched: bool) -> tuple[int, float]:
    """The status, or 0 for a broken connection, and the milliseconds that it took."""
    await asyncio.sleep(due - time.monotonic())
    marker = {"id": marker_id, "captured_at": datetime.now(UTC).isoformat(), "text": "What a horn call"}
    body = json.dumps({"items": [marker]} if batched else marker)
    head = f"POST {path}{'/batch' * batched} HTTP/1.1\r\nHost: hall\r\nAuthorization: Bearer {token}\r\n"
    head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write((head + body).encode())
        headers = (await reader.readuntil(b"\r\n\r\n")).lower()
        answer = await reader.readexactly(int(headers.split(b"content-length:")[1].split()[0]))
    except (OSError, asyncio.IncompleteReadError):
        return 0, 1000 * (time.monotonic() - due)
    taken = 1000 * (time.monotonic() - due)
    status = int(headers.split()[1])
    await asyncio.sleep(HOLD_S)  # as a browser does, hold the connection
    writer.close()
    return json.loads(answer)["items"][0]["status"] if batched and status == 200 else status, taken


async def press_all(port: int, path: str, markers: dict[str, str], span: float) -> list[tuple[int, float]]:
    """Half use the single call, and half the batch call that the phone page uses."""
    dues = time.monotonic() + 0.5 + np.random.default_rng(0).uniform(0, span, len(markers))
    return await asyncio.gather(
        *(
            press(port, path, token, marker_id, due, number % 2 == 1)
            for number, ((marker_id, token), due) in enumerate(zip(markers.items(), dues.tolist(), strict=True))
        )
    )


def measure(server: Any, concert: Path, listeners: int, span: float) -> bool:
    api = server.api
    event = api.post("/v1/events", json={"title": "Full house"}).json()
    address = f"/v1/events/{event['id']}"
    guest = server.client()
    with ThreadPoolExecutor(4) as pool:
        joins = pool.map(
            lambda _: guest.post(f"{address}/listeners", json={"code": event["join_code"]}), range(listeners)
        )
        markers = {str(uuid4()): join.json()["token"] for join in joins}

    recording = api.upload(concert)
    servers.wait_for(lambda: api.read(recording)["progress"] > 0)
    began_with = api.read(recording)["progress"]
    cpu_before = processor_ms(server.process.pid)
    with ThreadPoolExecutor(1) as pool:
        pressing = pool.submit(uvloop.run, press_all(server.port, f"{address}/markers", markers, span))
        time.sleep(span + 1)
        analysis = api.read(recording)
        statuses, latencies = zip(*pressing.result(), strict=True)
    cpu = processor_ms(server.process.pid) - cpu_before
    stored = Counter(marker["id"] for marker in api.items(f"{address}/markers"))
    api.delete(recording)

    faults = {
        "refused": sum(status != 201 for status in statuses),
        "lost": len(markers.keys() - stored.keys()),
        "doubled": stored.total() - len(markers.keys() & stored.keys()),
    }
    median, high, highest = np.percentile(latencies, [50, 95, 100])
    print(f"  {listeners} presses in {span:g} s:", ", ".join(f"{count} {name}" for name, count in faults.items()))
    print(f"  latency: median {median:.0f} ms, 95th percentile {high:.0f} ms, most {highest:.0f} ms")
    print(f"  the API's CPU time: {cpu / listeners:.2f} ms a press")
    print(f"  analysis: from {began_with:.0%} to {analysis['progress']:.0%} meanwhile, and then {analysis['status']}")
    return not any(faults.values()) and high < TARGET_MS and analysis["status"] == "running"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", choices=STACKS, help="both by default")
    parser.add_argument("--listeners", type=int, default=2000)
    parser.add_argument("--span", type=float, default=5.0, help="seconds")
    args = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, args.listeners + 1024), most_files))
    passed = []
    with tempfile.TemporaryDirectory() as scratch:
        concert = Path(scratch) / "concert.wav"
        write_demo(concert)
        demo, rate = soundfile.read(concert, dtype="int16")
        soundfile.write(concert, np.concatenate([demo] * CONCERT_REPEATS), rate)
        for stack in [args.stack] if args.stack else STACKS:
            with serving(stack) as server:
                print(stack, flush=True)
                passed.append(measure(server, concert, args.listeners, args.span))
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
