"""An upgrade that is cut off goes on at the next start, and a role refuses until it is over."""

import re

import psycopg
import pytest
from django.db import OperationalError, connection
from django.db.migrations.loader import MigrationLoader

from config.cli.preflight import own_migrations, refuse_newer_schema, require_fitting_schema
from config.database.upgrade import upgrade
from config.launcher.errors import LaunchError
from config.launcher.logs import UPGRADING, showing_lines
from config.launcher.roles import PACKAGES
from tests.fixtures.servers import MIGRATED_DATABASE
from tests.upgrade.released import FACTS, Released

SCHEMA = """
SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, column_default)
  FROM information_schema.columns WHERE table_schema = 'public'
UNION ALL SELECT pg_get_indexdef(indexrelid) || indisvalid FROM pg_index
  JOIN pg_class ON oid = indexrelid WHERE relnamespace = 'public'::regnamespace
UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint
 WHERE connamespace = 'public'::regnamespace
"""
# A run dies just after a statement with one of these texts.
LAST_WORDS = (
    'ALTER TABLE "channels_suppression" ADD COLUMN "expires_at"',  # Between two columns.
    'DROP INDEX CONCURRENTLY IF EXISTS "message_unread"',  # Only its successor is left.
    "ADD CONSTRAINT one_count_per_tenant",
)
INVALID = 'CREATE INDEX CONCURRENTLY "entry_by_tenant"'


class Killed(BaseException):
    pass


class Killer:
    """A wrapper of Django's `execute`, which cuts a run off once at each place."""

    def __init__(self, url):
        self.url, self.left = url, {*LAST_WORDS, INVALID}

    def __call__(self, execute, statement, *arguments):
        place = next((text for text in self.left if text in str(statement)), None)
        self.left.discard(place)
        if place == INVALID:
            # The build waits for this writer and gives up, with its index in the catalogue.
            with psycopg.connect(self.url) as writer, pytest.raises(OperationalError):
                writer.execute("LOCK outbox_entry IN ROW EXCLUSIVE MODE")
                connection.connection.execute("SET lock_timeout = 50")
                execute(statement, *arguments)
            connection.connection.execute("RESET lock_timeout")
            invalid = connection.connection.execute("SELECT FROM pg_index WHERE NOT indisvalid")
            assert invalid.rowcount == 1
            raise Killed
        result = execute(statement, *arguments)
        if place:
            raise Killed
        return result


def schema(url):
    with psycopg.connect(url) as database:
        # A dump that is loaded again has its casts and brackets in other places.
        return {re.sub(r"::[a-z ]+(\[\])?|[() ]", "", line) for (line,) in database.execute(SCHEMA)}


def test_a_killed_upgrade_goes_on_and_roles_wait_for_it(own_database, settings):
    settings.SECRET_KEY = FACTS["secret_key"]
    Released().load_database(own_database)
    killer, lines = Killer(own_database), []

    while killer.left:
        with pytest.raises(LaunchError, match=r"older than this Notify.*Run `notify migrate`"):
            require_fitting_schema(own_database)
        with connection.execute_wrapper(killer), pytest.raises(Killed):
            upgrade(lines.append)
    upgrade(lines.append)

    assert schema(own_database) == schema(f"{own_database.rpartition('/')[0]}/{MIGRATED_DATABASE}")
    assert lines[0].startswith("1 of ") and lines[-1].startswith("done")
    assert sum("outbox.0007_tenants" in line for line in lines) == 2
    require_fitting_schema(own_database)

    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO django_migrations VALUES (9999, 'core', '9999_next', now())")
    for check in (require_fitting_schema, refuse_newer_schema):
        with pytest.raises(LaunchError, match=r"newer than this Notify.*core\.9999_next"):
            check(own_database)


def test_the_check_knows_the_migrations_that_django_does():
    found = MigrationLoader(None).disk_migrations

    assert own_migrations() == {
        key for key, each in found.items() if each.__module__.partition(".")[0] in PACKAGES
    }


def test_the_launcher_shows_the_new_lines_of_progress_and_no_others(tmp_path, capsys):
    log = tmp_path / "migrate.log"
    log.write_text(f"{UPGRADING}last year\n")

    with showing_lines(log, UPGRADING), log.open("a") as file:
        file.write(f"A warning\n{UPGRADING}1 of 2\n")

    assert capsys.readouterr().err == f"{UPGRADING}1 of 2\n"
