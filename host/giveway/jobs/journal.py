"""Writing the workload's changes to the run file, and only then making them known."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from giveway.files.database import Database, insert
from giveway.jobs import store
from giveway.jobs.dispatcher import Dispatcher
from giveway.jobs.events import EventLog
from giveway.jobs.models import Event, Job, RobotStatus
from giveway.jobs.workload import RobotChange


class Journal:
    """Where a run's jobs are kept: in its run file, or else in a temporary one."""

    def __init__(
        self, dispatcher: Dispatcher, describe: Callable[[RobotChange], RobotStatus]
    ) -> None:
        self.events = EventLog()
        self._dispatcher = dispatcher
        self._describe = describe

    @cached_property
    def database(self) -> Database:
        database = Database()
        with database.transaction(0) as connection:
            store.create_tables(connection)
        return database

    def move_to(self, database: Database, timeout_s: float) -> None:
        """Go on in a run file, and take along what has been written so far."""
        with self._dispatcher.lock:
            with database.transaction(timeout_s) as connection:
                store.create_tables(connection)
                for table in store.TABLES if self.events.last else ():
                    insert(connection, table, self.database.read(f"SELECT * FROM {table}"))
            self.close()
            self.database = database

    def resume(self) -> None:
        """Take the workload from the file. It is as new as the checkpoint, or newer."""
        read = self.database.read
        if saved := store.stored_workload(read):
            self.events.add(store.stored_events(read))
            self._dispatcher.workload.changes.clear()
            jobs = [job.model_dump(mode="json") for job in store.open_jobs(read)]
            self._dispatcher.take("load", saved, jobs)

    def commit(self, timeout_s: float) -> None:
        if self._dispatcher.workload.changes:
            with self.transaction(timeout_s):
                pass

    @contextmanager
    def transaction(self, timeout_s: float) -> Iterator[sqlite3.Connection]:
        """Write the changes together with whatever the block writes."""
        workload = self._dispatcher.workload
        with self._dispatcher.lock:
            events, now = [], round(time.time(), 3)
            for number, change in enumerate(workload.changes, self.events.last + 1):
                if isinstance(change, Job):
                    job = change.model_copy(update={"updated_at": now})
                    events.append(Event(number=number, kind="job", job=job))
                elif isinstance(change, RobotChange):
                    events.append(Event(number=number, kind="robot", robot=self._describe(change)))
                else:
                    events.append(Event(number=number, kind="cells", cells=change))
            jobs = {event.job.number: event.job for event in events if event.job}
            texts = [(event.number, event.model_dump_json()) for event in events]
            with self.database.transaction(timeout_s) as connection:
                if events:
                    store.write(connection, jobs.values(), texts, workload.state_dict())
                yield connection
            if events:
                workload.changes.clear()
                self.events.add(texts)

    def close(self) -> None:
        if "database" in vars(self):
            self.database.close()
