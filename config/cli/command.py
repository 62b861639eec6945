"""The `notify` command. Each subcommand imports what it needs, so that the others stay small."""

import contextlib
import io
import os
import sys
from typing import Any

import click

from config.cli import management, roles
from config.cli.preflight import (
    load_redis_alone,
    require_capture_for_exceptions,
    require_database,
    require_fitting_schema,
    require_redis,
)
from config.environment import Environment, WrongSetting, load_environment
from config.launcher.errors import LaunchError
from config.launcher.home import Home
from config.launcher.installation import Installation, stopping_on_signals
from config.launcher.ports import LOOPBACK
from config.launcher.servers import reachable_servers
from config.launcher.welcome import describe_credentials, note_first_start, welcome
from config.queues import ALL_QUEUES

host_option = click.option("--host", default=LOOPBACK, show_default=True, help="Listen here.")


def port_option(default: int) -> Any:
    return click.option("--port", type=click.IntRange(1, 65535), default=default, show_default=True)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *management.SUMMARIES]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands.get(cmd_name) or management.find_command(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except WrongSetting as error:
            raise LaunchError(str(error)) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
def notify() -> None:
    """A self-hosted notification service.

    Settings are NOTIFY_* variables, or a .env file. Django's own commands, such as
    createsuperuser and changepassword, work too.
    """


@notify.command()
@host_option
@port_option(8000)
def up(host: str, port: int) -> None:
    """Start everything, in the foreground."""
    with stopping_on_signals(), Installation.start(host, port) as installation:
        welcome(installation)
        installation.supervise()


@notify.command()
@host_option
@port_option(8000)
@click.option("--exit", "then_exit", is_flag=True, help="Stop once the samples are delivered.")
def demo(host: str, port: int, then_exit: bool) -> None:
    """Start everything, and send sample notifications."""
    from config.launcher.demo import allow_loopback, sample_app

    allow_loopback()
    with (
        stopping_on_signals(),
        Installation.start(host, port) as installation,
        sample_app(installation) as app,
    ):
        app.show()
        if not then_exit:
            welcome(installation)
            installation.supervise()


@notify.command()
@host_option
@port_option(8000)
def web(host: str, port: int) -> None:
    """Run the web server alone."""
    roles.run_web(_delivery_environment(), host, port)


@notify.command()
@click.option("--queues", default=",".join(ALL_QUEUES), show_default=True)
@click.option("--beat", "with_beat", is_flag=True, help="Run the scheduler in this process too.")
def worker(queues: str, with_beat: bool) -> None:
    """Run one Celery worker."""
    names = list(dict.fromkeys(name.strip() for name in queues.split(",")))
    if unknown := [name for name in names if name not in ALL_QUEUES]:
        raise LaunchError(f"No queue is called {unknown[0]!r}; there are {', '.join(ALL_QUEUES)}.")
    roles.run_worker(_delivery_environment(), names, with_beat=with_beat)


@notify.command()
def beat() -> None:
    """Run the scheduler."""
    roles.run_beat(_delivery_environment())


@notify.command()
@host_option
@port_option(5555)
@click.option("--listener", type=int, hidden=True)
def flower(host: str, port: int, listener: int | None) -> None:
    """Run Flower, which the web server shows at /flower/."""
    from config.flower.server import run_flower

    run_flower(_role_environment(), host, port, listener)


@notify.command()
@click.option("--for-launcher", is_flag=True, hidden=True)
def migrate(for_launcher: bool) -> None:
    """Bring the database up to date; the first time, make an operator and an app."""
    home = Home.find()
    load_environment()
    with contextlib.nullcontext() if for_launcher else reachable_servers(home):
        home.ensure_secret_key()
        environment = load_environment()
        require_database(environment.database_url)
        if for_launcher:
            require_redis(environment.redis_url)
            require_capture_for_exceptions(environment)
        management.set_up_django()

        from config.cli.first_start import prepare

        try:
            is_first_start = prepare(home)
        finally:
            management.close_database()
    if is_first_start and for_launcher:
        note_first_start(home)
    elif is_first_start:
        click.echo(describe_credentials(home, environment.public_url))


@notify.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice([*ALL_QUEUES, "beat"]))
def alive(names: tuple[str, ...]) -> None:
    """Fail unless beat, or a queue's worker, was heard from lately."""
    _role_environment()

    from core.redis import heartbeats

    if silent := set(names) - heartbeats.alive():
        raise LaunchError(f"Not heard from: {', '.join(sorted(silent))}")


def _role_environment() -> Environment:
    environment = load_environment()
    management.require_installation(Home.find())
    if not environment.redis_url:
        raise LaunchError("NOTIFY_REDIS_URL is not set.")
    load_redis_alone()
    return environment


def _delivery_environment() -> Environment:
    environment = _role_environment()
    require_fitting_schema(environment.database_url)
    require_capture_for_exceptions(environment)
    return environment


def main() -> None:
    # Our package names are common ones: a child's working folder must not shadow them.
    os.environ["PYTHONSAFEPATH"] = "1"
    # The shell may be set up for a Django project of the operator's own.
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    # Commands print JSON and YAML, which are UTF-8 whatever the locale is.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    notify(prog_name="notify")
