"""Time the three-hour concert's page until it is usable, and weigh it: python -m benchmarks.page FOLDER

It needs Chromium on Linux. The exit status is 1 if a target is missed.
"""

import argparse
import statistics
import sys
from typing import Any

from playwright.sync_api import Browser

from benchmarks.library import add_library_option, browsing, serving, signed_in
from benchmarks.processes import megabytes

TARGETS = {"Usable, ms": 1000, "Tab's own peak memory, MB": 200}
# The lanes are drawn and the keys work once the stage names its view; the frame after that is on the screen.
WATCH_FOR_USABLE = """
window.usable = new Promise((resolve) => new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, {subtree: true, attributeFilter: ["data-end"]}));
"""


def processor_times(browser: Browser) -> dict[int, float]:
    """Seconds used by each renderer process. Chromium keeps some for itself, beside the tab's."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return {one["id"]: one["cpuTime"] for one in processes if one["type"] == "renderer"}


def visit(browser: Browser, server: Any, recording_id: str) -> dict[str, float]:
    """Open the page with an empty cache, then play, jump, zoom and search as a listener would."""
    with signed_in(browser, server) as context:
        context.add_init_script(WATCH_FOR_USABLE)
        page = context.new_page()
        page.goto(f"/recording/?id={recording_id}")
        usable = page.evaluate("usable")
        at_first = processor_times(browser)

        page.keyboard.press("Space")
        page.get_by_role("timer").filter(has_not_text="0:00.").wait_for()
        for key in "nn++++nnns++++nnn0":
            page.keyboard.press(key)
            page.wait_for_timeout(200)
        at_last = processor_times(browser)
        pid = max(at_first, key=lambda pid: at_last.get(pid, 0) - at_first[pid])  # the one that did the work
        peak = megabytes(pid, "VmHWM")
        return {
            "Usable, ms": usable,
            "Tab's processor time until then, ms": at_first[pid] * 1000,
            "Tab's own peak memory, MB": peak - megabytes(pid, "RssFile"),
            "With Chromium's program files, which all tabs share, MB": peak,
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_library_option(parser)
    parser.add_argument("--visits", type=int, default=5)
    args = parser.parse_args()
    with serving(args.library / "large") as (server, facts), browsing() as browser:
        tags = server.api.items(f"/v1/recordings/{facts['recording_id']}/tags")
        visits = [visit(browser, server, facts["recording_id"]) for _ in range(args.visits)]
        print(f"{len(tags):,} tags in {len({tag['layer'] for tag in tags})} layers; Chromium {browser.version}")

    print("| | Median | Worst | Target |\n|---|---|---|---|")
    medians = {name: statistics.median(one[name] for one in visits) for name in visits[0]}
    for name, median in medians.items():
        print(f"| {name} | {median:.0f} | {max(one[name] for one in visits):.0f} | {TARGETS.get(name, '')} |")
    return any(medians[name] > target for name, target in TARGETS.items())


if __name__ == "__main__":
    sys.exit(main())
