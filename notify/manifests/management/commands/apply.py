import os
import sys
from argparse import ArgumentParser
from collections import Counter
from typing import Any

from django.core.management import BaseCommand, CommandError

from core import audit
from core.db.lookups import find
from core.errors import NotifyError
from core.models import App
from notify.manifests.apply import Change, apply
from notify.manifests.documents import MAX_BYTES, load


class Command(BaseCommand):
    help = "Create or update an app's types, templates, rules and more from a YAML file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="The manifest; - reads stdin.")
        parser.add_argument("--app", default="default", help="The app's code (default: default).")
        parser.add_argument(
            "--dry-run",
            action="store_true",
            help="Show the difference and render the templates' samples. Change nothing.",
        )

    def handle(self, file: str, app: str, dry_run: bool, **options: Any) -> None:
        try:
            chosen = find(App.objects.all(), code=app)
        except NotifyError as error:
            raise CommandError(f"{error.message} `notify app create {app}` makes it.") from None
        try:
            with audit.acting_as("command:apply"):
                changes = apply(chosen, load(_read(file)), os.environ, dry_run=dry_run)
        except NotifyError as error:
            outcome = f"{file} cannot be applied" if dry_run else f"Nothing of {file} was applied"
            raise CommandError(f"{outcome}.\n{error.message}") from None
        self._report(changes, dry_run)

    def _report(self, changes: list[Change], dry_run: bool) -> None:
        styles = {"+": self.style.SUCCESS, "-": self.style.ERROR, "~": self.style.WARNING}
        for change in changes:
            if change.before != change.after:
                self.stdout.write(f"{change.verb} {change.name}")
                for line in change.difference() if dry_run else change.notes:
                    self.stdout.write("  " + styles.get(line[0], str)(line))
            for warning in change.warnings:
                self.stderr.write(f"{change.name}: {warning}", self.style.WARNING)
        counts = Counter(change.verb for change in changes)
        words = "{} to create, {} to update" if dry_run else "{} created, {} updated"
        summary = words.format(counts["create"], counts["update"])
        self.stdout.write(f"{summary}, {counts['unchanged']} unchanged.")


def _read(file: str) -> bytes:
    if file == "-":
        return sys.stdin.buffer.read(MAX_BYTES + 1)
    try:
        with open(file, "rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
