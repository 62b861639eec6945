"""Fills an installation by SQL, with copies of one real send, and builds the indexes afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import ClientCursor, Connection

from bench.webhooks.senders import content
from tests.stack import Api, Stack

INBOX_SIZE = 100
UNREAD = 10
TABLES = ["inbox_message", "core_notification", "core_snapshot"]
FIRST_KEY = 1000  # Above the keys of the send that is copied.

# Message n is a second after n - 1, and the next person's, so each inbox is spread over the whole
# table. Every tenth turn is single sends, with a notification each; the others are broadcasts.
PLANNED = """
    SELECT n, n / %(people)s AS turn,
           %(first_key)s + CASE WHEN n / %(people)s %% 10 = 0 THEN n
                                ELSE n - n %% %(people)s END AS key
      FROM (SELECT generate_series(0, %(total)s - 1) AS n) AS numbers
"""
ADD_PEOPLE = """
    INSERT INTO core_recipient (id, app_id, external_id)
    SELECT %(first_key)s + n, app_id, 'u' || n
      FROM core_notification, generate_series(0, %(people)s - 1) AS n
"""
ADD_MESSAGES = f"""
    INSERT INTO inbox_message (id, recipient_id, notification_id, snapshot_id, section, expires_at,
                               sent_at, visible_at, read_at)
    SELECT %(first_key)s + n, %(first_key)s + n %% %(people)s, key, key, 'system', '9999-01-01',
           at, at, CASE WHEN turn < {INBOX_SIZE - UNREAD} THEN at END
      FROM ({PLANNED}) AS planned,
           LATERAL (SELECT now() - make_interval(secs => %(total)s - n) AS at) AS dated
"""
COLUMNS = "SELECT column_name FROM information_schema.columns WHERE table_name = %s"
# How to drop and to make each index. One that a foreign key needs stays.
INDEXES = """
    SELECT CASE WHEN conname IS NULL THEN format('DROP INDEX %%s', indexrelid::regclass)
                ELSE format('ALTER TABLE %%s DROP CONSTRAINT %%I', indrelid::regclass, conname) END,
           CASE WHEN conname IS NULL THEN pg_get_indexdef(indexrelid)
                ELSE format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', indrelid::regclass, conname,
                            pg_get_constraintdef(pg_constraint.oid)) END
      FROM pg_index LEFT JOIN pg_constraint ON conindid = indexrelid
     WHERE indrelid = ANY(%s::regclass[])
       AND indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE contype = 'f')
"""


def start(stack: Stack) -> Api:
    """Starts the web process, and makes the send that `fill` copies."""
    api = stack.new_app("volume")
    stack.start_web()
    model = {"to": {"id": "model"}, "content": content(0), "channels": ["in_app"]}
    api.call("POST", "/notifications", model)
    return api


def fill(stack: Stack, people: int) -> None:
    """The people are u0, u1 and so on."""
    sizes = {"people": people, "total": people * INBOX_SIZE, "first_key": FIRST_KEY}
    with stack.connect() as database:
        database.cursor_factory = ClientCursor
        database.execute("SET maintenance_work_mem = '512MB'")
        database.execute(ADD_PEOPLE, sizes)
        with _without_indexes(database):
            database.execute(
                f"CREATE TEMPORARY TABLE header AS SELECT key, turn FROM ({PLANNED}) AS planned"
                " WHERE key = %(first_key)s + n",
                sizes,
            )
            _copy(database, "core_notification", id="key", is_broadcast="turn % 10 <> 0")
            _copy(database, "core_snapshot", id="key", notification_id="key")
            database.execute(ADD_MESSAGES, sizes)
        for table in (*TABLES, "core_recipient"):
            last = FIRST_KEY + sizes["total"]
            database.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])
        database.execute("VACUUM ANALYZE")
        database.execute("CHECKPOINT")


def _copy(database: Connection, table: str, **changed: str) -> None:
    """The table's one row, once for each header."""
    names = [name for (name,) in database.execute(COLUMNS, [table])]
    columns = ", ".join(f'"{name}"' for name in names)
    values = ", ".join(changed.get(name, f'model."{name}"') for name in names)
    database.execute(f"INSERT INTO {table} ({columns}) SELECT {values} FROM {table} model, header")


@contextmanager
def _without_indexes(database: Connection) -> Iterator[None]:
    indexes = database.execute(INDEXES, [TABLES]).fetchall()
    for drop, _ in indexes:
        database.execute(drop)
    yield
    for _, create in indexes:
        database.execute(create)
