"""The life of a job row, which is the truth about a job whatever the queue has lost or repeated."""

import math
from datetime import timedelta
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from earmark.store.tables.base import new_id, now
from earmark.store.tables.jobs import ANALYSIS, Job

MAX_ATTEMPTS = 3
BACKGROUND_PRIORITY = 100  # from here on, a running job gives way to any other
REANALYSIS_PRIORITY = BACKGROUND_PRIORITY + 1


class JobLost(Exception):
    """The job was deleted, replaced or given to another worker. Its work must be dropped."""


def priority_for(duration: float | None) -> int:
    """Short recordings go first: one step for each fourfold length above ten minutes, and in order within a step."""
    return math.ceil(math.log(max((duration or 3600) / 600, 1), 4))


def enqueue(session: Session, kind: str, *, recording_id: str | None, priority: int, **options: Any) -> Job:
    job = Job(kind=kind, recording_id=recording_id, priority=priority, options=options)
    session.add(job)
    session.flush()
    return job


@cache
def _waiting(short_only: bool) -> ColumnElement[bool]:
    first = aliased(Job)
    is_ahead = first.status.in_(("queued", "running")) & (first.priority < BACKGROUND_PRIORITY)
    is_ready = (Job.status == "queued") & (Job.after_id.is_(None) | ~exists().where(first.id == Job.after_id, is_ahead))
    return is_ready & (Job.priority == 0) & (Job.kind == ANALYSIS) if short_only else is_ready


def count_waiting(session: Session, at_most: int, *, short_only: bool = False) -> int:
    return session.execute(_counting(at_most, short_only)).scalar_one()


@cache  # every process counts each second, and building the query takes longer than running it
def _counting(at_most: int, short_only: bool) -> Select:
    return select(func.count()).select_from(select(Job.id).where(_waiting(short_only)).limit(at_most).subquery())


def waiting_before(session: Session, job: Job) -> str | None:
    """The id of the most urgent waiting job, if `job` is still in the background and that one is not."""
    if (session.scalar(select(Job.priority).filter_by(id=job.id)) or 0) < BACKGROUND_PRIORITY:
        return None
    urgent = select(Job.id).where(_waiting(short_only=False), Job.priority < BACKGROUND_PRIORITY)
    return session.scalar(urgent.order_by(Job.priority, Job.created_at).limit(1))


def claim_next(session: Session, worker: str, *, short_only: bool = False) -> Job | None:
    waiting = select(Job).where(_waiting(short_only)).order_by(Job.priority, Job.created_at)
    job = session.scalar(waiting.limit(1).with_for_update(skip_locked=True))
    if job:
        job.status, job.worker, job.claim, job.heartbeat_at = "running", worker, new_id(), now()
        job.attempts += 1
    return job


def heartbeat(session: Session, job: Job, progress: float) -> None:
    _update_claimed(session, job, progress=progress, heartbeat_at=now())


def finish(session: Session, job: Job) -> None:
    """Call this in the transaction that stores the job's work: JobLost then undoes both."""
    _update_claimed(session, job, status="done", progress=1.0, claim=None, finished_at=now())


def fail(session: Session, job: Job, error: str) -> None:
    _update_claimed(session, job, status="failed", error=error, claim=None, finished_at=now())


def put_back(session: Session, job: Job) -> None:
    """Queue a job that gives way or meets an outage, without counting the attempt."""
    _update_claimed(session, job, status="queued", progress=0.0, claim=None, attempts=Job.attempts - 1)


def retry(session: Session, which: ColumnElement[bool], cause: str) -> None:
    """Queue the chosen running jobs again, or fail those that have had all their attempts."""
    running = update(Job).where(Job.status == "running", which).values(claim=None)
    error = f"Gave up after {MAX_ATTEMPTS} attempts: {cause}"
    session.execute(running.where(Job.attempts >= MAX_ATTEMPTS).values(status="failed", error=error, finished_at=now()))
    session.execute(running.where(Job.attempts < MAX_ATTEMPTS).values(status="queued", progress=0.0))


def retry_silent(session: Session, lease_s: float) -> None:
    retry(session, Job.heartbeat_at < now() - timedelta(seconds=lease_s), "the worker stopped answering.")


def hand_back(session: Session, worker: str) -> None:
    """Queue the job of a worker that was shut down, without counting the attempt."""
    running = update(Job).where(Job.status == "running", Job.worker == worker)
    session.execute(running.values(status="queued", progress=0.0, claim=None, attempts=Job.attempts - 1))


def _update_claimed(session: Session, job: Job, **values: Any) -> None:
    claimed = update(Job).where(Job.id == job.id, Job.claim == job.claim)
    if session.scalar(claimed.values(**values).returning(Job.id)) is None:
        raise JobLost
