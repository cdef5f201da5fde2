"""Time every endpoint, page and command on the small and the large library: python -m benchmarks.everything FOLDER

Prints a table, the slowest first. An endpoint's time is the median of its rounds, until the whole answer has arrived.
A page's is from an empty cache until it is drawn and has all that it asked for. A command's includes starting Python.
Commands that read audio get the library's performance; `benchmarks.speed` times long recordings. Processor time is the
API's, or the command's. Exits with 1 if the service has an endpoint, page or command that is not timed here.
"""

import argparse
import pkgutil
import resource
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import redis

from benchmarks import endpoints
from benchmarks.library import SIZES, add_library_option, browsing, servers, serving, signed_in
from benchmarks.processes import processor_ms
from service import cli
from service.pages import WEB_DIR

PARTS = ("endpoints", "pages", "commands", "backup")
PAGES = (
    "/",
    "/search/",
    "/recording/?id={recording_id}",
    "/score/",
    "/score/?id={score_id}",
    "/events/",
    "/events/?id={event_id}",
    "/studies/",
    "/studies/?id={study_id}",
    "/listen/#event={event_id}&token={token}",
    "/studies/take.html#event={event_id}&token={token}&study={study_id}",
)
WATCH_FOR_HEADING = """
window.drawn = new Promise((resolve) => new MutationObserver((_, observer) => {
    if (!document.querySelector("h1")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, {subtree: true, childList: true}));
"""
READY_AT = (
    "async () => Math.max(await drawn, ...performance.getEntriesByType('resource').map((one) => one.responseEnd))"
)
COMMANDS = (
    "demo out/demo.wav",
    "keys list",
    "reanalyse",
    "analyze performance.flac --out out",
    "split performance.flac --out out",
    "plot performance.flac --out out",
    "evaluate performance.flac --labels out",
    "motifs score.musicxml --out out",
    "export concert.json --format jams --out out",
    "plot concert.json --out out",
    "import out --url {url}",
)


class Stopwatch:
    """Milliseconds on the clock and of processor time, by what was timed."""

    def __init__(self) -> None:
        self.samples: dict[str, list[tuple[float, float]]] = defaultdict(list)

    @contextmanager
    def timing(self, name: str, processor: Callable[[], float]) -> Iterator[None]:
        used, began = processor(), time.perf_counter()
        yield
        self.samples[name].append(((time.perf_counter() - began) * 1000, processor() - used))

    def medians(self, name: str) -> list[float]:
        return [statistics.median(column) for column in zip(*self.samples[name], strict=True)]


def time_endpoints(watch: Stopwatch, server: Any, facts: dict[str, Any], rounds: int) -> None:
    def call(line: str, *, ids: dict | None = None, note: str = "", **options: Any) -> Any:
        method, address = line.format(**facts | (ids or {})).split()
        with watch.timing(f"{line} {note}".strip(), partial(processor_ms, server.process.pid)):
            response = server.api.request(method, address, **options)
        assert response.is_success or "A CUE sheet holds" in response.text, f"{line}: {response.text}"
        return response

    concert = server.api.read(f"/v1/recordings/{facts['recording_id']}")
    facts = facts | {"number": 1, "segment_id": 1}
    for number in range(rounds):
        late = round(concert["duration"] * 0.8) + number  # so that no clip is cut twice
        facts |= {"late": late, "later": late + 10}
        endpoints.read_all(call, facts, server.api.read("/openapi.json")["paths"])
        endpoints.change_recordings(call)
        endpoints.upload_by_tus(call)
        endpoints.change_events(call)
        endpoints.change_studies(call, facts)
    for _ in range(rounds):  # last, as it sets the model's phrases aside
        call(f"PUT {endpoints.STUDY}/models/{{model_id}}/recordings/{{recording_id}}")


def time_pages(watch: Stopwatch, server: Any, facts: dict[str, Any]) -> None:
    server.api.read("/v1/segments")  # `benchmarks.search` times loading the index
    with browsing() as browser:
        for address in PAGES:
            with signed_in(browser, server) as context:
                context.add_init_script(WATCH_FOR_HEADING)
                page, used = context.new_page(), processor_ms(server.process.pid)
                page.goto(address.format(**facts), wait_until="networkidle", timeout=120_000)
                watch.samples[f"page {address}"].append(
                    (page.evaluate(READY_AT), processor_ms(server.process.pid) - used)
                )
                assert not page.locator(".notice.error:visible, .toast.error").all_inner_texts(), address


def time_command(watch: Stopwatch, server: Any, line: str, **environment: str) -> None:
    command = [*servers.EARMARK, *line.format(url=server.url).split()]
    with watch.timing(f"earmark {line}", lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) * 1000):
        subprocess.check_output(command, env=server.environment | environment, cwd=server.folder)


def time_commands(watch: Stopwatch, server: Any, facts: dict[str, Any]) -> None:
    (server.folder / "out").mkdir()
    (server.folder / "out/performance.txt").write_text("1\t20\tactivity:music\n")
    (server.folder / "concert.json").write_bytes(
        server.api.get(f"/v1/recordings/{facts['recording_id']}/export").content
    )
    for line in COMMANDS:
        time_command(watch, server, line)

    def started_ms() -> float:
        return sum(processor_ms(process.pid) for process in second.processes)

    with servers.Server(server.folder, **server.settings) as second, servers.running_redis(server.folder) as new_url:
        with watch.timing("earmark serve", started_ms):
            second.start()
        second.settings |= {"broker_url": new_url(), "workers": 1}
        with redis.from_url(second.settings["broker_url"]) as broker, watch.timing("earmark worker", started_ms):
            second.spawn("worker")
            servers.wait_for(lambda: broker.info()["blocked_clients"])  # it waits for a job


def not_timed(watch: Stopwatch, server: Any, parts: list[str]) -> set[str]:
    paths = server.api.read("/openapi.json")["paths"]
    pages = (file.relative_to(WEB_DIR).as_posix().removesuffix("index.html") for file in WEB_DIR.rglob("*.html"))
    wanted = {
        "endpoints": {f"{method.upper()} {path}" for path in paths for method in paths[path]},
        "pages": {f"page /{page}" for page in pages},
        "commands": {f"earmark {one.name}" for one in pkgutil.iter_modules(cli.__path__) if one.name[0] != "_"},
    }
    wanted["backup"] = {"earmark backup", "earmark restore"}
    wanted["commands"] -= wanted["backup"]
    timed = {" ".join(name.replace("?", " ").replace("#", " ").split()[:2]) for name in watch.samples}
    return {name for part in parts for name in wanted[part]} - timed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_library_option(parser)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=3, help="of the endpoints")
    parser.add_argument("--database", choices=("sqlite", "postgresql"), default="sqlite")
    args = parser.parse_args()
    watches = {name: Stopwatch() for name in SIZES}
    for name, watch in watches.items():
        with serving(args.library / name, args.database) as (server, facts):
            if "pages" in args.only:
                time_pages(watch, server, facts)
            if "endpoints" in args.only:
                time_endpoints(watch, server, facts, args.rounds)
            if "commands" in args.only:
                time_commands(watch, server, facts)
            if "backup" in args.only:
                time_command(watch, server, "backup saved")
                time_command(watch, server, "restore saved", EARMARK_DATA_DIR="restored", EARMARK_DATABASE_URL="")
            missed = not_timed(watch, server, args.only)

    small, large = watches["small"], watches["large"]
    print("| ms | Small | Large | Processor time, large |\n|---|---|---|---|")
    for name in sorted(large.samples, key=large.medians, reverse=True):
        print(f"| `{name}` |", " | ".join(f"{ms:.0f}" for ms in [small.medians(name)[0], *large.medians(name)]), "|")
    for name in sorted(missed):
        print(f"Not timed: {name}", file=sys.stderr)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
