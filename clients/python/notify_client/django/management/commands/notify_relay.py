import time
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, InterfaceError, connections

from notify_client.django import table
from notify_client.django.relays import Relayed, relay, retry_refused


class Command(BaseCommand):
    help = "Hands the sends that wait in the outbox to Notify."

    def add_arguments(self, parser: CommandParser) -> None:
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument("--every", type=float, metavar="SECONDS", help="Keep running.")
        mode.add_argument("--list", action="store_true", help="Show the outbox, and send nothing.")
        mode.add_argument("--retry-refused", action="store_true", help="Try refused sends too.")

    def handle(self, *_: Any, **options: Any) -> None:
        if options["list"]:
            self._list()
        elif options["every"] is not None:
            self._keep_running(options["every"])
        else:
            if options["retry_refused"]:
                retry_refused(table.rows())
            done = self._relay()
            if done == Relayed() and (self.stdout.isatty() or options["verbosity"] > 1):
                self.stdout.write("Nothing is due to be sent.")
            if done.refused or done.failed:
                raise CommandError("Not everything was sent. `notify_relay --list` says why.")

    def _relay(self) -> Relayed:
        try:
            done = relay()
        except ValueError as error:  # A setting is missing or wrong.
            raise CommandError(error) from None
        if done != Relayed():  # Cron mails whatever is printed.
            self.stdout.write(f"{done.sent} sent, {done.refused} refused, {done.failed} failed")
            self.stdout.flush()
        return done

    def _keep_running(self, seconds: float) -> None:
        if not seconds > 0:
            raise CommandError("--every must be more than 0 seconds.")
        self.stdout.write(f"Relaying every {seconds:g} seconds.")
        self.stdout.flush()
        while True:
            try:
                self._relay()
            except (DatabaseError, InterfaceError) as error:
                self.stderr.write(f"The database failed: {error}")
            connections.close_all()
            time.sleep(seconds)

    def _list(self) -> None:
        for send in table.rows().defer("body").order_by("pk").iterator():
            saved = send.created_at.isoformat(timespec="seconds")
            self.stdout.write(f"{send.pk}\t{saved}\t{send.status}\t{send}\t{send.error}")
