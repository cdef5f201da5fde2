"""The threads that tell workers of waiting jobs, and sweep up after dead processes. Any number may run side by side."""

import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from earmark.store import Store, jobs
from earmark.store.recordings import sweep_files
from workers.pool import Pool
from workers.settings import Settings, needing_extra

if TYPE_CHECKING:
    from workers.celery_app import CeleryQueue

log = logging.getLogger(__name__)
LOOK_EVERY_S = 1.0
MAX_OFFERED = 100  # a worker that is woken goes on until no job is left


def open_broker(settings: Settings) -> "CeleryQueue | None":
    if not settings.broker_url:
        return None
    with needing_extra():
        from workers.celery_app import CeleryQueue
    return CeleryQueue(settings)


class Dispatcher:
    """Runs inside a `with` block. A request never waits for the queue, so uploads go on while Redis is down.

    It keeps `workers` processes running. When the block ends, their jobs have `grace_s` to finish.
    """

    def __init__(self, store: Store, settings: Settings, *, workers: int, grace_s: float = 0) -> None:
        self._store = store
        self._lease = settings.job_lease
        self._grace_s = grace_s
        self.broker = open_broker(settings)
        self._pool = Pool(store, settings, workers)
        self._woken = threading.Event()
        self._closing = threading.Event()
        self._faults: dict[str, str] = {}
        self._database_was_up = False
        self._offering = threading.Thread(target=self._keep_offering, name="dispatcher", daemon=True)

    def wake(self) -> None:
        """Call this after committing a new job, so that it starts at once."""
        self._woken.set()

    def __enter__(self) -> Self:
        self._offering.start()
        threading.Thread(target=self._keep_sweeping, name="sweeper", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self.wake()
        self._offering.join()
        self._pool.close(self._grace_s)
        if self.broker:
            self.broker.close()

    def _keep_offering(self) -> None:
        while not self._closing.is_set():
            self._try(self._pool.replace_dead, "A dead worker cannot be replaced")
            self._try(self._offer, "Jobs cannot be handed out")
            self._woken.wait(LOOK_EVERY_S)
            self._woken.clear()

    def _keep_sweeping(self) -> None:
        while not self._closing.is_set():
            self._try(self._retry_silent, "Dead workers' jobs cannot be queued again")
            self._try(lambda: sweep_files(self._store), "Leftover files cannot be removed")
            self._closing.wait(self._lease / 3)

    def _try(self, chore: Callable[[], None], trouble: str) -> None:
        try:
            chore()
            self._faults.pop(trouble, None)
        except Exception as error:  # whatever is down, the thread must be there when it is back
            if self._faults.get(trouble) != str(error):
                log.warning("%s for now: %s", trouble, error)
            self._faults[trouble] = str(error)

    def _offer(self) -> None:
        for short_only in (True, False) if self.broker else (False,):
            with self._store.glance() as session:
                waiting = jobs.count_waiting(session, MAX_OFFERED, short_only=short_only)
            if waiting and self.broker:
                self.broker.offer(waiting, short_only=short_only)
            elif waiting:
                self._pool.wake()

    def _retry_silent(self) -> None:
        """Nobody can beat while the database is down, so healthy workers get one round to show themselves after it."""
        was_up, self._database_was_up = self._database_was_up, False
        with self._store.write() as session:
            if was_up:
                jobs.retry_silent(session, self._lease)
            else:
                jobs.count_waiting(session, 1)
        self._database_was_up = True
