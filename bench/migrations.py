"""How long the upgrade from a5877aa takes and blocks a writer, at five million messages."""

import random
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench.harness import Bench, Figure, Stopwatch
from config.launcher.servers import running_servers
from tests.scratch import scratch_home
from tests.stack import Stack
from tests.upgrade.released import FACTS, Released

RECIPIENTS = 1_000_000
MESSAGES_EACH = 5
LIMIT_SECONDS = 120
FIRST_ID = 1001  # Above every id that the release's own rows have.
PAUSE_SECONDS = 0.01

# Row `n` is a copy of one that the release wrote, but for its id and these columns.
# A message is a notification of its own, with an inbox copy, an entry and an attempt.
TABLES = {
    "core_recipient": {"external_id": "'u' || n", "email": "'u' || n || '@example.com'"},
    "core_notification": {},
    "inbox_message": {"notification_id": "n", "recipient_id": "person"},
    "outbox_entry": {
        "notification_id": "n",
        "recipient_id": "person",
        "idempotency_key": "lpad(to_hex(n), 32, '0')::uuid",
    },
    "outbox_attempt": {"entry_id": "n"},
    "channels_suppression": {"address": "n || '@example.com'", "digest": "sha256(int8send(n))"},
}
ONE_FOR_EACH_RECIPIENT = ("core_recipient", "channels_suppression")
PLAIN_INDEXES = """
SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
 WHERE indrelid = %s::regclass
   AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)
"""
COLUMNS = """
SELECT quote_ident(column_name) FROM information_schema.columns
 WHERE table_name = %s AND is_generated = 'NEVER'
"""


def run(bench: Bench) -> Iterator[Figure]:
    people = bench.scaled(RECIPIENTS)
    rows = {t: people * (1 if t in ONE_FOR_EACH_RECIPIENT else MESSAGES_EACH) for t in TABLES}
    with scratch_home() as home:
        stack = Stack(home, NOTIFY_SECRET_KEY=FACTS["secret_key"])
        with running_servers(stack.home), stack:
            Released().load_database(stack.setting("NOTIFY_DATABASE_URL"))
            for table in TABLES:
                bench.say(f"Filling {table} with {rows[table]:,} rows")
                fill(stack, table, rows[table], people)
            # Otherwise autovacuum and a checkpoint would compete with what is measured.
            stack.sql("VACUUM ANALYZE")
            stack.sql("CHECKPOINT")

            done = threading.Event()
            with ThreadPoolExecutor(len(TABLES)) as pool:
                writers = {t: pool.submit(longest_write, stack, t, rows[t], done) for t in TABLES}
                try:
                    with Stopwatch() as migration:
                        stack.command("migrate")
                finally:
                    done.set()
    name = f"notify migrate, {people:,} recipients and {people * MESSAGES_EACH:,} messages"
    yield Figure(name, migration.seconds, "s", at_most=LIMIT_SECONDS)
    for table, writer in writers.items():
        yield Figure(f"Longest write to {table}", writer.result() * 1000, "ms", at_most=1000)


def fill(stack: Stack, table: str, rows: int, people: int) -> None:
    """The plain indexes are built afterwards, which takes a fraction of the time."""
    indexes = stack.sql(PLAIN_INDEXES, [table])
    for name, _ in indexes:
        stack.sql(f"DROP INDEX {name}")
    columns = [name for (name,) in stack.sql(COLUMNS, [table])]
    values = {name: f"sample.{name}" for name in columns} | {"id": "n"} | TABLES[table]
    stack.sql(
        f"""
        SET session_replication_role = replica;  -- No check of each row's foreign keys.
        WITH samples AS (SELECT *, row_number() OVER () - 1 AS number FROM {table})
        INSERT INTO {table} ({", ".join(values)})
        SELECT {", ".join(values.values())}
          FROM generate_series({FIRST_ID}::bigint, {FIRST_ID + rows - 1}) AS n
          JOIN samples AS sample ON number = n % (SELECT count(*) FROM samples),
               LATERAL (SELECT {FIRST_ID} + n % {people} AS person) AS people
        """
    )
    for _, definition in indexes:
        stack.sql(f"SET maintenance_work_mem = '512MB'; {definition}")
    stack.sql(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), {FIRST_ID + rows})")


def longest_write(stack: Stack, table: str, rows: int, done: threading.Event) -> float:
    """Updates random rows until `done`. An update waits for locks on the table and on its row."""
    longest = 0.0
    with stack.connect() as connection:
        connection.execute("SET synchronous_commit = off")  # A slow disk is no lock.
        while not done.wait(PAUSE_SECONDS):
            key = FIRST_ID + random.randrange(rows)
            with Stopwatch() as write:
                updated = connection.execute(f"UPDATE {table} SET id = id WHERE id = {key}")
            assert updated.rowcount == 1, f"{table} has lost the row {key}"
            longest = max(longest, write.seconds)
    return longest
