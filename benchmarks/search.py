"""Time search over HTTP in the large library, on SQLite and PostgreSQL: python -m benchmarks.search FOLDER

One client sends one request at a time over loopback, with the default page sizes and new random filters each time.
Exits with 1 if a 95th percentile misses its target.
"""

import argparse
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import func, select

from benchmarks.library import SIZES, add_library_option, serving
from benchmarks.made_up import SEGMENTS, TILINGS
from benchmarks.processes import megabytes, processor_ms
from earmark.store import Store
from earmark.store.search import note_catalogue_change
from earmark.store.tables.recordings import Recording
from earmark.store.tables.results import SegmentRow, TagRow
from earmark.vocabulary import LABELS

SEARCHED = sorted({layer for layer, _ in TILINGS if LABELS[layer]})


def cases(store: Store, ids: list[str]) -> list[tuple[str, float | None, Callable[[], tuple[str, dict]]]]:
    """Each one's name, its target in milliseconds, and a function that makes a request's path and query."""
    rng = random.Random(1)

    def three_tags() -> dict:
        return {"tag": [f"{layer}:{rng.choice(LABELS[layer])}" for layer in rng.sample(SEARCHED, 3)]}

    def many_filters() -> dict:
        rest = {"without": "instrument_group:brass", "texture": "high_low:0..", "min_confidence": 0.6}
        return three_tags() | rest | {"q": f"hall {rng.randrange(20)}", "date_from": "1990-01-01"}

    def similar() -> str:
        return f"/v1/segments/{rng.randint(1, SIZES['large'].recordings * SEGMENTS)}/similar"

    def after_a_change() -> tuple[str, dict]:
        with store.write() as session:
            note_catalogue_change(session, rng.choice(ids))
        return "/v1/segments", three_tags()

    return [
        ("a recording's segments", 30, lambda: (f"/v1/recordings/{rng.choice(ids)}/segments", {})),
        ("three tags", 30, lambda: ("/v1/segments", three_tags())),
        ("three tags and five other filters", None, lambda: ("/v1/segments", many_filters())),
        ("three tags, just after a change", None, after_a_change),
        ("similar", 100, lambda: (similar(), {})),
        ("similar, with three tags", 100, lambda: (similar(), three_tags())),
    ]


def timed(server: Any, path: str, query: dict) -> tuple[float, float, int]:
    """Milliseconds until the whole answer has arrived, those of the API's processor time, and the answer's items."""
    used, began = processor_ms(server.process.pid), time.perf_counter()
    response = server.api.get(path, params=query)
    taken, used = time.perf_counter() - began, processor_ms(server.process.pid) - used
    return taken * 1000, used, len(response.raise_for_status().json()["items"])


def measure(library: Path, database: str, requests: int) -> bool:
    with serving(library / "large", database) as (server, _):
        with server.store.read() as session:
            ids = list(session.scalars(select(Recording.id).order_by(Recording.id)))
            tags, segments = (session.scalar(select(func.count()).select_from(rows)) for rows in (TagRow, SegmentRow))
        first, used, _ = timed(server, "/v1/segments", {})
        print(f"\n{database}: {len(ids):,} recordings, {tags:,} tags, {segments:,} segments")
        print(f"The first search, which loads the index, took {first:.0f} ms, and {used:.0f} ms of processor time\n")
        print("| ms | Median | 95th | Target | API's processor time, 95th | Mean items |\n|---|---|---|---|---|---|")
        met = True
        for case, target, make in cases(server.store, ids):
            times, uses, items = np.array([timed(server, *make()) for _ in range(requests)]).T
            median, slow, used = *np.percentile(times, [50, 95]), np.percentile(uses, 95)
            met &= target is None or bool(slow < target)
            print(f"| {case} | {median:.1f} | {slow:.1f} | {target or ''} | {used:.1f} | {items.mean():.0f} |")
        print(f"\nThe server's peak memory was {megabytes(server.process.pid, 'VmHWM'):.0f} MB", flush=True)
        return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_library_option(parser)
    parser.add_argument("--requests", type=int, default=200, help="of each kind")
    parser.add_argument("--database", choices=("sqlite", "postgresql"), help="both by default")
    args = parser.parse_args()
    names = [args.database] if args.database else ["sqlite", "postgresql"]
    met = [measure(args.library, name, args.requests) for name in names]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
