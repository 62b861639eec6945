"""All of Notify behind a real PgBouncer in transaction mode."""

import os
import shutil
import tempfile
from pathlib import Path

import psycopg
import pytest
from django.conf import settings
from psycopg.conninfo import conninfo_to_dict

from config.launcher.ports import free_port
from config.launcher.processes import Process, unprivileged_user
from tests.stack import wait_for

pytestmark = pytest.mark.extra

# Round robin gives a client's next transaction another server, and the reset wipes each after
# use, so whatever depends on a session fails at once.
CONFIG = """
[databases]
* = host={host} port={port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {listen_port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = 8
server_round_robin = 1
server_reset_query = DISCARD ALL
server_reset_query_always = 1
log_connections = 0
log_disconnections = 0
"""
PEOPLE = 30


@pytest.fixture
def pooled_database(postgres_server):
    """Makes an empty database, and returns its URL through the pooler."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "Install pgbouncer."
    direct, port = settings.NOTIFY.database_url, free_port()
    server = conninfo_to_dict(direct)

    def make(name):
        with psycopg.connect(direct, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql://{server['user']}:{server['password']}@127.0.0.1:{port}/{name}"

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "pgbouncer.ini").write_text(CONFIG.format(**server, listen_port=port))
        (folder / "users.txt").write_text('"{user}" "{password}"\n'.format(**server))
        options = {}
        if user := unprivileged_user():  # PgBouncer refuses root.
            os.chown(folder, user.pw_uid, user.pw_gid)
            options = {"user": user.pw_uid, "group": user.pw_gid}
        pooler = Process("pgbouncer", [program, "pgbouncer.ini"], folder, options=options)
        pooler.start()
        try:
            pooler.wait_until(lambda: pooler.listens_on(port))
            yield make
        finally:
            pooler.stop()


def test_everything_works_through_the_pooler(pooled_database, make_stack, smtp_server, tmp_path):
    stack = make_stack(NOTIFY_DATABASE_URL=pooled_database("pooled")).up()
    api = stack.api
    api.call("DELETE", "/accounts/mailbox")
    account = {"code": "smtp", "channel": "email", "provider": "smtp"}
    api.call("POST", "/accounts", account | {"config": smtp_server.config})

    people = "id,email\n" + "".join(f"u{n},u{n}@example.com\n" for n in range(PEOPLE))
    job = api.call("POST", "/imports", files={"file": ("people.csv", people)})
    wait_for(lambda: api.call("GET", f"/imports/{job['id']}")["created"] == PEOPLE)
    for n in range(PEOPLE):
        body = {"to": f"u{n}", "content": {"title": "Order shipped"}}
        api.call("POST", "/notifications", body, headers={"Idempotency-Key": str(n)})
    audience = {"scope": "all_active_users"}
    api.call("POST", "/broadcasts", {"audience": audience, "content": {"title": "Sale"}})

    wait_for(lambda: api.call("GET", "/outbox/stats")["sent"] == 2 * PEOPLE)
    assert len(smtp_server.received) == 2 * PEOPLE
    as_person = {"headers": {"X-Recipient": "u1"}}
    assert len(api.call("GET", "/messages?q=order", **as_person)["items"]) == 1
    assert api.call("POST", "/messages/read-all", {}, **as_person) == {"updated": 2}
    assert len(api.call("GET", "/recipients/u1/export")["entries"]) == 2
    api.call("DELETE", "/recipients/u1")
    assert stack.operator().get(f"{stack.url}/admin/outbox/entry/").ok
    wait_for(lambda: not stack.sql("SELECT 1 FROM outbox_tally WHERE span = 0"))
    stack.command("prune")

    stack.command("backup", tmp_path / "notify.zip")
    copy = make_stack(NOTIFY_DATABASE_URL=pooled_database("pooled_copy"))
    copy.command("restore", tmp_path / "notify.zip")
    assert copy.sql("SELECT count(*) FROM outbox_entry") == [(2 * PEOPLE,)]

    logs = "".join(log.read_text() for log in (stack.home.path / "logs").iterdir())
    assert '"level":"error"' not in logs.lower().replace(" ", "")
