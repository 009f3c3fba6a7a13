"""The worker and the scheduler of a team installation."""

import logging
import os
import signal
import threading
from collections.abc import Callable
from typing import Any

from celery import Celery, beat
from django.conf import settings
from kombu.exceptions import ChannelError, OperationalError
from redis import RedisError

from resources import tasks
from resources.sync import team, timings
from resources.sync.failures import Complaint

logger = logging.getLogger(__name__)

QUEUE = "kindsight"
# With no worker, ticks would pile up in Redis.
MAX_WAITING = 500

# Celery's Django fixup would run system checks and close connections that the sync looks after.
app = Celery("kindsight", fixups=[])
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    broker_transport_options={
        "socket_timeout": 10,
        "socket_connect_timeout": 5,
        "socket_keepalive": True,
    },
    task_default_queue=QUEUE,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    # After a reconnection Celery would count the clusters' tasks, which never end, as a backlog.
    worker_enable_prefetch_count_reduction=False,
)
app.set_default()


class Ticker(beat.Scheduler):
    """Keeps its schedule in memory, and says once that the broker is down."""

    trouble = Complaint(logger, "Scheduler")

    @property
    def producer(self) -> None:  # type: ignore[override]
        return None

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        try:
            if _waiting() >= MAX_WAITING:
                self.trouble.note("No worker takes the tasks; start `kindsight worker`.")
                return
            tasks.tick.apply_async(entry.args, expires=timings.LEASE)
        except (OperationalError, RedisError, OSError):
            self.trouble.note("Redis does not answer; check it, and KINDSIGHT_BROKER_URL.")
        else:
            self.trouble.note("")


def without_redis_traceback(record: logging.LogRecord) -> bool:
    """Redis may go away just before a task is acknowledged. That loses nothing, and is no bug."""
    if record.exc_info and isinstance(record.exc_info[1], RedisError):
        record.exc_info = None
    return True


def run_worker() -> None:
    for handler in logging.getLogger().handlers:
        handler.addFilter(without_redis_traceback)
    # Threads, since the tasks wait on sockets and share a few database connections.
    worker = app.WorkController(
        pool_cls="threads",
        concurrency=team.SLOTS,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    logger.info("The worker has started, with room for %d clusters.", team.MAX_CLUSTERS)
    _run_until_signalled(worker.start, team.crew.stop)


def run_scheduler() -> None:
    entry = {"task": tasks.tick.name, "schedule": timings.TICK, "args": [team.own_flags()]}
    app.conf.beat_schedule = {"tick": entry}
    logger.info("The scheduler has started.")
    _run_until_signalled(beat.Service(app, scheduler_cls=Ticker).start, lambda: None)


def _waiting() -> int:
    connection: Any
    with app.pool.acquire(block=True) as connection:
        connection.ensure_connection(max_retries=0)
        try:
            return int(connection.default_channel.queue_declare(QUEUE, passive=True).message_count)
        except ChannelError:  # Redis has no key for an empty queue.
            return 0


def _run_until_signalled(run: Callable[[], object], clean_up: Callable[[], None]) -> None:
    """Celery's own shutdown waits for the broker and for every task, and either may hang."""
    signalled = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: signalled.set())
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while thread.is_alive() and not signalled.is_set():
        thread.join(0.1)
    clean_up()
    logger.info("Stopped.")
    logging.shutdown()
    # An ordinary exit would join the pool's threads.
    os._exit(0 if signalled.is_set() else 1)
