"""The scaled queue: Celery on Redis.

A message says only "run the waiting jobs, most urgent first". So priorities are exact, a repeated message is harmless,
and lost ones are made up for by comparing the queue's length with the number of waiting rows.
"""

from collections.abc import Callable

from celery import Celery
from celery.exceptions import OperationalError

from earmark.errors import InputError
from workers.settings import Settings

TASK = "earmark.run_waiting_jobs"


def _queue_name(short_only: bool) -> str:
    return "earmark.short" if short_only else "earmark"


def _make_app(settings: Settings) -> Celery:
    app = Celery("earmark", broker=settings.broker_url)
    app.conf.update(
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": 5, "socket_timeout": 30, "ack_emulation": False},
    )
    return app


class CeleryQueue:
    def __init__(self, settings: Settings) -> None:
        self._app = _make_app(settings)
        # Kept open, since offers come every second. A shutdown waits for the last one, so it has little patience.
        self._offering = self._app.connection_for_write(transport_options={"socket_timeout": 3})

    def check(self) -> None:
        try:
            with self._app.connection_for_read() as connection:
                connection.ensure_connection(max_retries=0)
        except OperationalError as error:
            raise InputError(f"Redis cannot be reached: {error}") from None

    def offer(self, waiting: int, *, short_only: bool) -> None:
        """See to it that workers will come for this many jobs. For one thread only."""
        queue = _queue_name(short_only)
        self._offering.ensure_connection(max_retries=0)
        sent = self._offering.default_channel.queue_declare(queue).message_count
        for _ in range(waiting - sent):
            self._app.send_task(TASK, queue=queue, connection=self._offering, retry=False)

    def close(self) -> None:
        self._offering.release()
        self._app.close()


def consume(settings: Settings, run_waiting_jobs: Callable[[], None], *, short_only: bool) -> None:
    """Be a Celery worker. The solo pool forks nothing, and fetches no message while it works."""
    app = _make_app(settings)

    @app.task(name=TASK)
    def run() -> None:
        run_waiting_jobs()

    quiet = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.WorkController(pool_cls="solo", concurrency=1, queues=[_queue_name(short_only)], **quiet).start()
