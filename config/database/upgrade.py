"""The upgrade: applies migrations in recorded steps, so that one which was killed goes on.

Django records a migration only once it is over. One with `atomic = False` would start again from
its first operation, and fail on the column or the invalid index that it had left. Here:

- An atomic migration commits together with its record, also when it has deferred statements.
- In any other, each operation is a step, and commits together with the count of finished steps.
- A step that allows no transaction is repeated. So Python code in such a migration, and SQL that
  says CONCURRENTLY, must be safe to run twice.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import count
from typing import Any

import psycopg
from django.contrib.postgres.operations import AddIndexConcurrently, NotInTransactionMixin
from django.core.management import call_command
from django.core.management.sql import emit_pre_migrate_signal
from django.db import connection, transaction
from django.db.migrations import Migration, RunPython, RunSQL, SeparateDatabaseAndState
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState

from core.db.sql import Queries
from core.db.time_limits import long_work

LOCK_POLL_SECONDS = 0.5

queries = Queries(__file__)


def upgrade(report: Callable[[str], None]) -> None:
    """`report` hears of each migration as it begins, unless the database is empty."""
    with long_work(), _alone(report):
        executor = _Executor(connection)
        executor.loader.check_consistent_history(connection)
        targets = executor.loader.graph.leaf_nodes()
        if plan := executor.migration_plan(targets):
            is_empty = not executor.loader.applied_migrations
            progress = _Progress(len(plan), (lambda _: None) if is_empty else report)
            executor.progress_callback = progress.note
            queries.execute("create_migration_steps")
            emit_pre_migrate_signal(0, False, connection.alias, plan=plan)
            executor.migrate(targets, plan)
            progress.finish()
        queries.execute("drop_migration_steps")
        # With nothing left to apply, this adds the new models' content types and permissions.
        call_command("migrate", interactive=False, verbosity=0)


@contextmanager
def _alone(report: Callable[[str], None]) -> Iterator[None]:
    """Waits for another upgrade, or for the statement of a killed one, which the server finishes.

    It polls, since a concurrent index build would wait for a statement that waits for it. The lock
    belongs to a transaction on a connection of its own, and so holds behind a pooler too.
    """
    parameters: dict[str, Any] = connection.get_connection_params() | {"prepare_threshold": None}
    with psycopg.connect(**parameters) as holder:
        holder.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        for tries in count():
            is_ours = holder.execute(queries["try_upgrade_lock"]).fetchone() == (True,)
            if is_ours and not queries.column("count_index_builds")[0]:
                break
            if not tries:
                report("waiting for another upgrade or index build to end")
            time.sleep(LOCK_POLL_SECONDS)
        yield


class _Progress:
    def __init__(self, total: int, report: Callable[[str], None]) -> None:
        self._total, self._report = total, report
        self._begun = 0
        self._started = time.monotonic()

    def note(self, action: str, migration: Migration | None = None, fake: bool = False) -> None:
        if action == "apply_start":
            self._begun += 1
            self._report(f"{self._begun} of {self._total}, {migration} ({self._elapsed()})")

    def finish(self) -> None:
        self._report(f"done ({self._elapsed()})")

    def _elapsed(self) -> str:
        return f"{time.monotonic() - self._started:.0f} s"


class _Executor(MigrationExecutor):
    progress_callback: Callable[..., None]

    def apply_migration(
        self,
        state: ProjectState,
        migration: Migration,
        fake: bool = False,
        fake_initial: bool = False,
    ) -> ProjectState:
        if migration.atomic:
            with transaction.atomic():
                return super().apply_migration(state, migration)
        self.progress_callback("apply_start", migration)
        done = queries.column("count_migration_steps", migration=str(migration))[0]
        for number, operation in enumerate(migration.operations):
            if number < done:
                operation.state_forwards(migration.app_label, state)
            else:
                _apply_step(state, migration, number)
        self.recorder.record_applied(migration.app_label, migration.name)
        return state


def _apply_step(state: ProjectState, migration: Migration, number: int) -> None:
    operation = migration.operations[number]
    step: Any = Migration(migration.name, migration.app_label)
    step.operations, step.atomic = [operation], _fits_a_transaction(operation)
    with transaction.atomic() if step.atomic else nullcontext():
        with connection.schema_editor(atomic=step.atomic) as editor:
            if isinstance(operation, AddIndexConcurrently):
                # An interrupted build leaves its index, invalid or whole.
                name = editor.quote_name(operation.index.name)
                editor.execute(f"DROP INDEX CONCURRENTLY IF EXISTS {name}")
            step.apply(state, editor)  # It changes `state` in place.
        queries.execute("record_migration_step", migration=str(migration))


def _fits_a_transaction(operation: Operation) -> bool:
    if isinstance(operation, SeparateDatabaseAndState):
        return all(map(_fits_a_transaction, operation.database_operations))
    if isinstance(operation, RunSQL):
        return "CONCURRENTLY" not in str(operation.sql)
    return not isinstance(operation, RunPython | NotInTransactionMixin)
