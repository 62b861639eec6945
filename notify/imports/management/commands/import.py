import shutil
import tempfile
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import orjson
from django.core.management.base import BaseCommand, CommandError
from rich.console import Console
from rich.progress import Progress, TextColumn

from core import audit
from core.db.lookups import find
from core.errors import NotifyError
from core.models import App
from core.schemas import parse
from notify.imports.actions import cancel_import, receive_file
from notify.imports.formats import read_records
from notify.imports.models import Import, Status
from notify.imports.options import ImportOptions
from notify.imports.parsing.rows import Person, read_rows
from notify.imports.parsing.survey import take_survey
from notify.imports.problems import BadRow, CellWarning, UnreadableFile, located, quoted
from notify.imports.report import as_objects
from notify.imports.runner import run_to_the_end
from notify.imports.vocabulary import DateOrder, Kind

MAX_APPS_NAMED = 20


class Command(BaseCommand):
    help = "Import recipients or suppressions from a CSV, TSV, XLSX or JSON Lines file, or a ZIP."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--app", metavar="CODE", help="needed where there are several apps")
        parser.add_argument("--kind", choices=Kind.values)
        parser.add_argument("--topic", help="subscribe those in the file who have not said no")
        parser.add_argument("--country", help="the country of local phone numbers, such as DE")
        parser.add_argument("--columns", metavar="JSON", help='such as {"Customer No": "id"}')
        parser.add_argument("--encoding", help="such as cp1251, if the detected one is wrong")
        parser.add_argument("--sheet", help="the sheet of a workbook with several lists")
        parser.add_argument("--date-order", choices=DateOrder.values, help="for 01/02/2030")
        parser.add_argument("--decimal-mark", metavar="{point,comma}", help="for 1.234")
        parser.add_argument(
            "--overwrite", action="store_true", help="let rows matched by email replace fields"
        )
        parser.add_argument(
            "--welcome", action="store_true", help="start the topic's welcome for new subscribers"
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="print each row as understood; write nothing"
        )

    def handle(self, *args: Any, file: Path, app: str | None, **given: Any) -> None:
        chosen = {name: given[name] for name in ImportOptions.model_fields if given[name]}
        try:
            options = parse(ImportOptions, chosen)
            with _opened(file) as opened, audit.acting_as("command line"):
                if options.dry_run:
                    self.print_rows(opened, options)
                else:
                    self.run_import(_app(app), opened, file.name, options)
        except (NotifyError, UnreadableFile) as error:
            raise CommandError(str(error)) from None

    def print_rows(self, file: BinaryIO, options: ImportOptions) -> None:
        understood = rejected = 0
        unknown: Counter[tuple[str, str]] = Counter()
        said: set[CellWarning] = set()
        with closing(read_records(file, options, self.print_encoding)) as ahead:
            survey = take_survey(ahead, options)
        for row in read_rows(read_records(file, options), options, survey):
            if isinstance(row, BadRow):
                rejected += 1
                self.stderr.write(str(row))
                continue
            understood += 1
            for warning in row.warnings:
                if warning not in said:
                    self.print_warning(row.row, warning.column, warning.message)
                if warning.is_of_column:
                    said.add(warning)
            unknown.update(row.unknown_statuses if isinstance(row, Person) else ())
            for item in as_objects(row):
                self.stdout.write(orjson.dumps(item).decode())
        for (column, status), count in unknown.most_common():
            self.print_unknown_status(column, status, count)
        self.stderr.write(f"{understood:,} understood, {rejected:,} rejected, none written.", str)

    def print_encoding(self, encoding: str) -> None:
        self.stderr.write(f"Read as {encoding}.", str)

    def print_warning(self, row: int, column: str | None, message: str) -> None:
        self.stderr.write(f"Warning: {located(row, column, message)}", self.style.WARNING)

    def print_unknown_status(self, column: str, status: str, count: int) -> None:
        self.stderr.write(
            f"Unknown status {quoted(status)} in column {quoted(column)}: "
            f"{count:,} kept out of the topic.",
            self.style.WARNING,
        )

    def print_result(self, job: Import) -> None:
        if job.encoding:
            self.print_encoding(job.encoding)
        for row in job.sample:
            self.stderr.write(orjson.dumps(row).decode(), str)
        for warning in job.warnings:
            self.print_warning(warning["row"], warning["column"], warning["message"])
        for unknown in job.unknown_statuses:
            self.print_unknown_status(**unknown)
        self.stdout.write(
            f"{job.created:,} created, {job.updated:,} updated, {job.unchanged:,} unchanged, "
            f"{job.suppressed:,} suppressed, {job.rejected:,} rejected."
        )
        if job.options["topic"] or job.opted_out or job.warned:
            self.stdout.write(
                f"{job.subscribed:,} subscribed, {job.kept_out:,} kept out, "
                f"{job.opted_out:,} opted out, {job.warned:,} with warnings."
            )

    def run_import(self, app: App, file: BinaryIO, filename: str, options: ImportOptions) -> None:
        console = Console(file=self.stderr._out, markup=False, highlight=False, soft_wrap=True)
        columns = (*Progress.get_default_columns(), TextColumn("{task.fields[rows]:,} rows"))
        with Progress(*columns, console=console, transient=True) as progress:
            bar = progress.add_task("Importing", total=1, rows=0)

            def watch(job: Import, bad_rows: list[BadRow]) -> None:
                progress.update(bar, completed=job.progress, rows=job.rows_read)
                if bad_rows:
                    console.print("\n".join(map(str, bad_rows)))

            job = receive_file(app, file, filename, options)
            try:
                job = run_to_the_end(job, watch)
            except KeyboardInterrupt:
                job = cancel_import(job)

        self.print_result(job)
        if job.status == Status.RUNNING:
            raise CommandError(f"{job.error_message} A worker will carry on with import {job.pk}.")
        if job.status == Status.FAILED:
            raise CommandError(job.error_message)


def _app(code: str | None) -> App:
    if code:
        return find(App.objects.all(), code=code)
    apps = list(App.objects.order_by("code")[:MAX_APPS_NAMED])
    if len(apps) == 1:
        return apps[0]
    if not apps:
        raise CommandError("There is no app yet to import into.")
    codes = ", ".join(app.code for app in apps)
    raise CommandError(f"There are several apps. Choose one with --app, such as: {codes}.")


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile() as copy:  # A pipe can be read only once.
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy
