"""Preflight checks of the servers and the schema. Each failure is reported in one line."""

import importlib
import sys

from config.environment import Environment
from config.launcher.binaries import OLDEST_POSTGRES
from config.launcher.errors import LaunchError
from config.launcher.roles import PACKAGES, PACKAGES_ROOT

TIMEOUT_SECONDS = 5
# The Django apps whose label is not the name of their folder.
APP_LABELS = {"cluster": "search"}


def require_valid_database_url(url: str) -> None:
    import psycopg

    try:
        psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        # libpq's message quotes the URL, password and all.
        raise LaunchError("NOTIFY_DATABASE_URL is not a valid PostgreSQL URL.") from None


def require_database(url: str) -> None:
    import psycopg

    require_valid_database_url(url)
    try:
        with psycopg.connect(url, connect_timeout=TIMEOUT_SECONDS) as connection:
            major = connection.info.server_version // 10000
    except psycopg.Error as error:
        reason = str(error).splitlines()[0].removeprefix("connection failed: ")
        raise LaunchError(f"Cannot reach the database (NOTIFY_DATABASE_URL): {reason}") from None
    if major < OLDEST_POSTGRES:
        raise LaunchError(f"Notify needs PostgreSQL {OLDEST_POSTGRES} or newer, not {major}.")


def require_fitting_schema(url: str) -> None:
    """A role starts while the database is away, as it goes on through an outage."""
    import psycopg

    require_valid_database_url(url)
    try:
        applied = _applied_migrations(url)
    except psycopg.OperationalError:
        return
    _refuse_unknown(applied)
    if missing := own_migrations() - applied:
        raise LaunchError(
            f"The database is older than this Notify: it lacks {len(missing)} of its migrations. "
            "Run `notify migrate`, then start this again."
        )


def refuse_newer_schema(url: str) -> None:
    _refuse_unknown(_applied_migrations(url))


def own_migrations() -> set[tuple[str, str]]:
    """By their files' names: loading them would cost each role time and memory."""
    return {
        (APP_LABELS.get(path.parts[-3], path.parts[-3]), path.stem)
        for package in PACKAGES
        for folder in ("migrations", "*/migrations")
        for path in (PACKAGES_ROOT / package).glob(f"{folder}/[0-9]*.py")
    }


def _applied_migrations(url: str) -> set[tuple[str, str]]:
    import psycopg

    with psycopg.connect(url, connect_timeout=TIMEOUT_SECONDS, autocommit=True) as connection:
        try:
            return set(connection.execute("SELECT app, name FROM django_migrations"))
        except psycopg.errors.UndefinedTable:
            return set()


def _refuse_unknown(applied: set[tuple[str, str]]) -> None:
    known = own_migrations()
    labels = {label for label, _ in known}
    if unknown := {key for key in applied - known if key[0] in labels}:
        raise LaunchError(
            f"The database is newer than this Notify: it has {'.'.join(min(unknown))}. "
            "Install the release that upgraded it, or run `notify restore` in a new home with "
            "a backup from before the upgrade."
        )


def require_capture_for_exceptions(environment: Environment) -> None:
    """NOTIFY_DELIVER_ONLY_TO lists exceptions to capture. Alone, it would let everything out."""
    if not environment.deliver_only_to or environment.delivery == "capture":
        return
    require_database(environment.database_url)
    if not _any_app_captures(environment.database_url):
        raise LaunchError(
            "NOTIFY_DELIVER_ONLY_TO only makes exceptions to capture, and nothing captures, so "
            "everyone would be reached. Set NOTIFY_DELIVERY=capture too, or unset it."
        )


def _any_app_captures(url: str) -> bool:
    import psycopg

    # Not through the ORM: the launcher loads no Django, and asks before the first migration.
    with psycopg.connect(url, connect_timeout=TIMEOUT_SECONDS, autocommit=True) as connection:
        try:
            return (
                connection.execute("SELECT FROM core_app WHERE delivery = 'capture'").rowcount > 0
            )
        except psycopg.errors.UndefinedTable:
            return False


def load_redis_alone() -> None:
    """Its client imports OpenTelemetry's SDK wherever it finds it, for metrics that stay off."""
    if "opentelemetry" not in sys.modules:
        sys.modules["opentelemetry"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("redis")
        finally:
            del sys.modules["opentelemetry"]


def require_redis(url: str) -> None:
    import redis

    timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
    try:
        with redis.Redis.from_url(url, **timeouts) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        raise LaunchError(f"Cannot reach Redis (NOTIFY_REDIS_URL): {error}") from None
