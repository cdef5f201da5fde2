"""One worker process, which runs one job at a time.

Standard input is its tie to the parent: first the settings, and then a line to wake or stop it. The end of input, which
also comes when the parent is killed, ends it at once. Standard output carries only the traceback of a hang or a crash.
"""

import faulthandler
import logging
import os
import signal
import sys
import threading
import time
from functools import partial

from earmark.store import Store
from earmark.store.health import DATABASE_ERRORS
from workers.logs import start_logging
from workers.pool import SHORT_ONLY, STOP
from workers.runner import OUTAGE_PAUSE_S, run_next_job
from workers.settings import Settings

log = logging.getLogger("workers.process")


class Process:
    def __init__(self, settings: Settings, last_words: int, *, short_only: bool) -> None:
        store = Store(settings.data_dir, settings.database_url, settings.storage_url)
        # Its thread is written in C, so it ends the process even while a library hangs with the interpreter's lock.
        watchdog = partial(faulthandler.dump_traceback_later, file=last_words, exit=True)
        self._run_next_job = partial(run_next_job, store, settings, short_only=short_only, watchdog=watchdog)
        self._busy = threading.Lock()
        self._stopping = False
        self._woken = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def run_waiting_jobs(self) -> None:
        with self._busy:
            try:
                while not self._stopping and self._run_next_job():
                    pass
            except DATABASE_ERRORS as error:
                log.warning("A worker cannot use the database: %s", error)
                time.sleep(OUTAGE_PAUSE_S)
            finally:
                faulthandler.cancel_dump_traceback_later()
        if self._stopping:
            os._exit(0)

    def run_when_woken(self) -> None:
        while True:
            self._woken.clear()
            self.run_waiting_jobs()
            self._woken.wait()

    def _listen(self) -> None:
        for line in sys.stdin.buffer:
            self._stopping |= line.decode().strip() == STOP
            if self._stopping and not self._busy.locked():
                break
            self._woken.set()
        os._exit(0)


def _warm_up() -> None:
    """Load the models before the first job. If that fails, the jobs will fail too, and say so."""
    try:
        from earmark import pipeline

        pipeline.warm_up()
    except Exception:
        log.exception("The models could not be loaded")


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # systemd signals every process, but the parent decides
    last_words = os.dup(1)
    os.dup2(2, 1)
    faulthandler.enable(last_words)
    settings = Settings.model_validate_json(sys.stdin.buffer.readline())
    short_only = SHORT_ONLY in sys.argv
    if os.name == "posix":  # before any thread starts, since each has its own niceness
        os.nice(settings.worker_nice // 2 if short_only else settings.worker_nice)
    start_logging(settings)
    process = Process(settings, last_words, short_only=short_only)
    _warm_up()
    if settings.broker_url:
        from workers.celery_app import consume

        consume(settings, process.run_waiting_jobs, short_only=short_only)
    else:
        process.run_when_woken()


if __name__ == "__main__":
    try:
        main()
    except Exception:
        log.exception("The worker failed")
    os._exit(1)  # an orderly exit would wait for the thread that reads standard input
