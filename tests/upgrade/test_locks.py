"""No migration after the release blocks writers for a time that grows with a big table.

PostgreSQL is asked, after each statement, which locks it holds and which tables it has read. So
the test needs few rows and no clock. `./run bench migrations` measures the same at full size.
"""

from contextlib import nullcontext

import pytest
from django.db import connection, transaction

from config.database.upgrade import upgrade
from tests.upgrade.released import FACTS, Released

# Each grows with the number of people, messages or events.
BIG_TABLES = [
    *("core_recipient", "core_address", "core_notification", "core_snapshot", "core_attachment"),
    *("core_idempotencykey", "inbox_message", "channels_suppression", "ledger_channelevent"),
    *("outbox_entry", "outbox_attempt", "outbox_partreceipt", "broadcasts_recipientoutcome"),
    *("preferences_topicmember", "preferences_hourlycount", "events_event"),
    *("workflows_run", "workflows_trigger", "workflows_stepmessage"),
]
# An index build, a rewrite and the validation of a constraint each count as a scan.
ACTIVITY = """
SELECT relname, seq_scan, coalesce(idx_scan, 0),
       ARRAY(SELECT mode FROM pg_locks WHERE relation = relid AND pid = pg_backend_pid())
  FROM pg_stat_xact_user_tables
 WHERE relname = ANY(%s)
"""
BLOCK_WRITERS = {"ShareLock", "ShareRowExclusiveLock", "ExclusiveLock", "AccessExclusiveLock"}


class LockWatcher:
    """A wrapper of Django's `execute`, which notes each statement that would block writers."""

    def __init__(self):
        self.faults = []

    def __call__(self, execute, statement, *arguments):
        if "CONCURRENTLY" in str(statement):  # It blocks no writer, and allows no transaction.
            return execute(statement, *arguments)
        # Locks end with their transaction, so a lone statement gets one in which to be watched.
        with nullcontext() if connection.in_atomic_block else transaction.atomic():
            # Tables this small would otherwise be scanned even where an index fits.
            connection.connection.execute("SET LOCAL enable_seqscan = off")
            before = self._activity()
            result = execute(statement, *arguments)
            after = self._activity()
        is_blocking = any(BLOCK_WRITERS & locks for *_, locks in after.values())
        for table, (full_scans, index_scans, locks) in after.items():
            if is_blocking and (full_scans, index_scans) != before[table][:2]:
                self.faults.append(f"Reads {table} while writers are blocked: {statement}")
            elif "RowExclusiveLock" in locks and full_scans != before[table][0]:
                self.faults.append(f"Writes to all of {table} at once: {statement}")
        return result

    def _activity(self):
        rows = connection.connection.execute(ACTIVITY, [BIG_TABLES]).fetchall()
        assert len(rows) == len(BIG_TABLES), "A big table is gone; give BIG_TABLES its new name."
        return {table: (full, by_index, set(locks)) for table, full, by_index, locks in rows}


@pytest.fixture
def watcher(own_database, settings):
    settings.SECRET_KEY = FACTS["secret_key"]
    Released().load_database(own_database)
    watcher = LockWatcher()
    with connection.execute_wrapper(watcher):
        yield watcher


def test_no_migration_reads_a_big_table_while_it_blocks_writers(watcher):
    upgrade(lambda progress: None)

    assert watcher.faults == []


def test_the_watcher_tells_slow_changes_from_quick_ones(watcher):
    def is_refused(*statements):
        watcher.faults.clear()
        with transaction.atomic(), connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            transaction.set_rollback(True)
        return bool(watcher.faults)

    alter = "ALTER TABLE outbox_entry"
    assert is_refused("CREATE INDEX ON outbox_entry (reason)")
    assert is_refused(f"{alter} ALTER retry_count TYPE bigint")
    assert is_refused(f"{alter} ADD token uuid DEFAULT gen_random_uuid()")
    assert is_refused(f"{alter} ADD tries integer CHECK (tries >= 0)")
    assert is_refused(f"{alter} ADD FOREIGN KEY (app_id) REFERENCES core_app")
    assert is_refused(f"{alter} ALTER lane_id DROP NOT NULL", f"{alter} ALTER lane_id SET NOT NULL")
    assert is_refused(f"{alter} ADD note text", "SELECT max(last_error) FROM outbox_entry")
    assert is_refused("UPDATE outbox_attempt SET error = ''")

    assert not is_refused(f"{alter} ADD note text NOT NULL DEFAULT ''")
    assert not is_refused(f"{alter} ADD CHECK (retry_count >= 0) NOT VALID")
    assert not is_refused("UPDATE outbox_attempt SET error = '' WHERE id BETWEEN 1 AND 1000")
    assert not is_refused("CREATE INDEX ON channels_account (provider)")
