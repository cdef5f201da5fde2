"""Build the libraries that other benchmarks share: python -m benchmarks.library FOLDER [FILE...]

Both have a concert, which is the files (by default the demo) repeated, with markers, corrections, an event and two
studies; a performance with its score; and made-up recordings. `SIZES` says how much of each. A benchmark works on a
copy, so one build serves any number of runs, until the tables or the models change.
"""

import argparse
import importlib
import json
import random
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import soundfile
from playwright.sync_api import Browser, BrowserContext, sync_playwright

from benchmarks.made_up import add_made_up
from benchmarks.speed import mp3_frames, write_mp3
from earmark.audience.ratings import SCALES
from earmark.demo import RATE_HZ, write_demo
from earmark.store import Store
from earmark.store.migrate import migrate
from earmark.store.tables.base import Base

# By name, so that mypy leaves the untyped tests alone.
servers, halls, music = map(
    importlib.import_module, ("tests.service.servers", "tests.audience.hall", "tests.scores.music")
)


class Size(NamedTuple):
    recordings: int
    minutes: int  # of the concert
    edits: int  # its markers, and as many corrections
    listeners: int  # with 20 presses each
    panel: int  # the listeners who answer the studies
    excerpts: int
    bars: int


SIZES = {"small": Size(10, 3, 5, 5, 3, 3, 20), "large": Size(10_000, 180, 50, 500, 30, 12, 400)}
PRESSES = 20
EXCERPT_S = 50
FACTS = "facts.json"  # written last


def build(folder: Path, size: Size, frames: list[bytes]) -> None:
    folder.mkdir(parents=True)
    with servers.Server(folder) as server:
        migrate(server.store.database)
        add_made_up(server.store, size.recordings)
        api = server.start().api
        write_mp3(audio := folder / "concert.mp3", frames, size.minutes)
        concert = _done(api, api.upload(audio, title="Spring gala"))
        audio.unlink()
        address = f"/v1/recordings/{concert['id']}"
        for number in range(size.edits):
            second = number * size.minutes * 60 / size.edits
            halls.ok(api.post(f"{address}/markers", json={"time": second, "text": "Lovely horns"}), 201)
            tag = {"layer": "scoring", "label": "solo", "start": second, "end": second + 5}
            halls.ok(api.post(f"{address}/corrections", json={"action": "add", **tag}), 201)
        facts = {"key": server.key, "recording_id": concert["id"]}
        facts |= _add_audience(server, concert["id"], size) | _add_score(api, folder, size.bars)
    (folder / FACTS).write_text(json.dumps(facts))


def _done(api: Any, address: str) -> dict[str, Any]:
    while (found := api.read(address))["status"] in ("queued", "running"):
        time.sleep(0.5)
    assert found["status"] == "done", found["error"]
    return found


def _add_audience(server: Any, recording_id: str, size: Size) -> dict[str, str]:
    rng, hall, api = random.Random(0), halls.Hall(server), server.api
    hall.began = halls.ago(size.minutes * 60 + 60)
    hall.attach(recording_id)
    excerpts = [
        {"recording_id": recording_id, "start": EXCERPT_S * number, "end": EXCERPT_S * (number + 1)}
        for number in range(size.excerpts)
    ]
    study = {"title": "Phrases", "event_id": hall.event["id"], "excerpts": excerpts}
    tapping, rating = (
        halls.ok(api.post("/v1/studies", json=study | {"kind": kind}), 201)["id"] for kind in ("tapping", "rating")
    )
    for number in range(size.listeners):
        token = halls.ok(api.post(f"{hall.address}/listeners", json={"code": hall.event["join_code"]}), 201)["token"]
        own = {"Authorization": f"Bearer {token}"}
        words = ("", "", "Lovely horns", "so sad", "the tempo drags")
        presses = [hall.body(rng.uniform(0, size.minutes * 60), rng.choice(words)) for _ in range(PRESSES)]
        halls.ok(api.post(f"{hall.markers}/batch", json={"items": presses}, headers=own))
        for excerpt in range(1, size.excerpts + 1) if number < size.panel else ():
            for hearing in (1, 2):
                taps = {"taps": [second + rng.uniform(0, 1.5) for second in range(8, EXCERPT_S - 2, 8)]}
                halls.ok(api.put(f"/v1/studies/{tapping}/excerpts/{excerpt}/taps/{hearing}", json=taps, headers=own))
            answer = dict.fromkeys(SCALES) | {"instruments": rng.randint(1, 5), "words": rng.choice(words)}
            halls.ok(api.put(f"/v1/studies/{rating}/excerpts/{excerpt}/rating", json=answer, headers=own))
    model = _done(api, api.post(f"/v1/studies/{tapping}/models", json={}).headers["Location"])
    applied = f"/v1/studies/{tapping}/models/{model['id']}/recordings/{recording_id}"
    halls.ok(api.put(applied), 202)
    _done(api, applied)
    ids = {"event_id": hall.event["id"], "study_id": tapping, "rating_id": rating, "model_id": model["id"]}
    return ids | {"join_code": hall.event["join_code"], "marker_id": presses[0]["id"], "token": token}


def _add_score(api: Any, folder: Path, bars: int) -> dict[str, str]:
    notes = music.join(*(part for seed in range(bars // 10) for part in (music.theme(), music.improvise(8, seed))))
    soundfile.write(audio := folder / "performance.flac", music.perform(notes), RATE_HZ)
    (score := folder / "score.musicxml").write_bytes(music.as_musicxml(notes, repeat_after=0))
    attached = api.post(f"{api.upload(audio)}/scores", files={"file": (score.name, score.read_bytes())})
    found = _done(api, attached.headers["Location"])
    assert found["match"]["matches"], found
    return {"score_id": found["id"]}


def add_library_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("library", type=Path, metavar="FOLDER", help="as `python -m benchmarks.library` built it")


@contextmanager
def serving(source: Path, database: str = "sqlite") -> Iterator[tuple[Any, dict[str, str]]]:
    """A live server without workers on a copy of one library, and the ids of what it holds."""
    if not (source / FACTS).exists():
        raise SystemExit(f"Build the library first: python -m benchmarks.library {source.parent}")
    facts = json.loads((source / FACTS).read_text())
    with ExitStack() as opened:
        folder = Path(opened.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(source, folder, dirs_exist_ok=True)
        url = opened.enter_context(servers.running_postgres())() if database == "postgresql" else ""
        server = opened.enter_context(servers.Server(folder, workers=0, database_url=url, api_key=facts["key"]))
        if url:
            _copy_rows(server.data_dir / "earmark.db", server.store)
        yield server.start(), facts


def _copy_rows(sqlite_file: Path, store: Store) -> None:
    migrate(store.database)
    autocommit = store.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
    with closing(sqlite3.connect(sqlite_file)) as source, autocommit as target:
        cursor: Any = target.connection.cursor()
        cursor.execute("SET timezone = UTC; SET session_replication_role = replica")  # no checks of foreign keys
        for table in Base.metadata.sorted_tables:
            columns = ", ".join(f'"{column.name}"' for column in table.columns)
            cursor.execute(f"DELETE FROM {table.name}")  # what a migration put there
            with cursor.copy(f"COPY {table.name} ({columns}) FROM STDIN") as copy:
                for row in source.execute(f"SELECT {columns} FROM {table.name}"):
                    copy.write_row(row)
            if table.autoincrement_column is not None:
                cursor.execute(
                    f"SELECT setval(pg_get_serial_sequence('{table.name}', 'id'), max(id)) FROM {table.name}"
                )
        cursor.execute("RESET ALL")
        cursor.execute("VACUUM ANALYZE")  # as autovacuum soon would


@contextmanager
def browsing() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--mute-audio"])


def signed_in(browser: Browser, server: Any) -> BrowserContext:
    """A new profile, whose cache is empty."""
    context = browser.new_context(base_url=server.url, viewport={"width": 1440, "height": 900})
    context.add_init_script(f"if (location.host) localStorage['earmark.key'] = {json.dumps(server.key)}")
    return context


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    if not args.files:
        write_demo(args.folder / "demo.wav")
    frames = mp3_frames(args.files or [args.folder / "demo.wav"])
    for name, size in SIZES.items():
        build(args.folder.resolve() / name, size, frames)
        print(f"Built {args.folder / name}: {size}", flush=True)


if __name__ == "__main__":
    main()
