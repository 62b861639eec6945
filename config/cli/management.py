"""Django's management commands, run as subcommands of `notify`."""

import logging
import os
from collections.abc import Sequence
from importlib.resources import files

import click

from config.cli.preflight import (
    load_redis_alone,
    require_database,
    require_fitting_schema,
    require_valid_database_url,
)
from config.environment import load_environment
from config.launcher.errors import LaunchError
from config.launcher.home import Home, chosen
from config.launcher.priority import lower_priority
from config.launcher.servers import reachable_servers
from config.observability.sentry import start_sentry

# Listed here, so that `notify --help` needs no settings and answers at once.
SUMMARIES = {
    "app": "Create an app, list the apps, or make a new key.",
    "apply": "Configure an app from a YAML file.",
    "backup": "Write all data to one file.",
    "bounces": "Read bounces and complaints from mail files.",
    "consume": "Run the Kafka consumer.",
    "doctor": "Find wrong settings.",
    "export": "Write an app's configuration as YAML.",
    "grpc": "Run the gRPC server.",
    "import": "Import recipients or suppressions from a file.",
    "pause": "Hold back delivery.",
    "prune": "Remove all that is past its retention.",
    "reindex": "Rebuild the search cluster's index.",
    "reseal": "Seal every stored secret with the current key.",
    "restore": "Fill a new home or database from a backup.",
    "resume": "Let paused delivery go on.",
    "send": "Send a notification.",
    "signin": "Print a link that logs a user in, or reset their codes or sessions.",
    "status": "Show health, queues and held-up accounts.",
}
DJANGO_PACKAGES = ("django.core", "django.contrib.auth", "django.contrib.sessions")
# These run until stopped, so they must not hold a home's private servers for themselves.
ROLE_COMMANDS = ("consume", "grpc")
FILLS_A_NEW_HOME = "restore"
BACKGROUND_COMMANDS = ("backup", "import", "prune", "reindex")
DIAGNOSES = ("doctor", "status")  # These must work while the database is down.


def find_command(name: str) -> click.Command | None:
    if name not in SUMMARIES and not _is_djangos_command(name):
        return None

    @click.command(
        name,
        help=SUMMARIES.get(name),
        add_help_option=False,
        context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False},
    )
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def command(arguments: Sequence[str]) -> None:
        _run(name, arguments)

    return command


def set_up_django() -> None:
    import django

    load_redis_alone()
    require_valid_database_url(load_environment().database_url)
    django.setup()


def require_installation(home: Home) -> None:
    if not home.setting("NOTIFY_DATABASE_URL"):
        raise LaunchError(
            f"There is no Notify in {home.path}. Run `notify up` first, or set NOTIFY_HOME "
            "or NOTIFY_DATABASE_URL."
        )
    if not home.setting("NOTIFY_SECRET_KEY"):
        raise LaunchError(f"NOTIFY_SECRET_KEY is not set, and {home.path} holds none.")


def _run(name: str, arguments: Sequence[str]) -> None:
    home = Home.find()
    only_reads_files = name == "bounces" and "--dry-run" in arguments
    if only_reads_files or {"-h", "--help"} & set(arguments):
        _execute(name, arguments)
        return
    if name == FILLS_A_NEW_HOME and chosen("NOTIFY_DATABASE_URL"):
        home.ensure_secret_key()
    elif name != FILLS_A_NEW_HOME:
        require_installation(home)
    if name in ROLE_COMMANDS:
        require_fitting_schema(load_environment().database_url)
        start_sentry(load_environment().sentry_dsn)
        _execute(name, arguments)
        return
    with reachable_servers(home):
        if name in BACKGROUND_COMMANDS:
            lower_priority(os.getpid())
        if name in DIAGNOSES:
            logging.disable(logging.WARNING)  # They report each failure themselves.
        else:
            require_database(load_environment().database_url)
        _execute(name, arguments)


def _execute(name: str, arguments: Sequence[str]) -> None:
    from django.core.management import ManagementUtility

    set_up_django()

    from config.observability.telemetry import start_observing
    from notify.monitoring.publisher import publisher

    if name in ROLE_COMMANDS:
        start_observing(name)
    try:
        ManagementUtility(["notify", name, *arguments]).execute()
    finally:
        publisher.publish(exiting=True)
        close_database()


def close_database() -> None:
    """Before a private server stops under the pool, which would then complain."""
    from django.db import connection

    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]


def _is_djangos_command(name: str) -> bool:
    from django.core.management import find_commands

    folders = [files(package) / "management" for package in DJANGO_PACKAGES]
    return any(name in find_commands(str(folder)) for folder in folders)
