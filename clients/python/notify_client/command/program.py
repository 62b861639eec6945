"""The arguments, output and exit statuses of `notifyctl`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any

import httpx

from notify_client import errors
from notify_client.client import Notify
from notify_client.command import manifests
from notify_client.command.manifests import BadManifest, Manifest

TIMEOUT_SECONDS = 180  # The server gives up applying after 120.
SECTIONS = (
    *("app", "types", "topics", "tenants", "partials", "layouts", "templates"),
    *("workflows", "segments", "rules", "sources", "subscriptions"),
)
COMMANDS = {
    "pull": "Write the app's configuration as YAML.",
    "diff": "Check a manifest, and show what pushing it would change.",
    "push": "Apply a manifest: all of it, or none. Nothing is deleted.",
}
EXIT_STATUSES = (
    "Exit status: 0 done; 1 a file or its content was refused; 2 wrong arguments; "
    "3 diff found changes; 4 Notify did not answer, or refused the key."
)
_REFUSALS = (errors.Invalid, errors.BusinessError, errors.PayloadTooLarge)


class Exit(IntEnum):
    DONE = 0
    REFUSED = 1
    DIFFERS = 3  # After argparse's 2.
    CALL_FAILED = 4


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # On Windows, a pipe has a legacy code page.
    try:
        with _connect(parser, options) as notify:
            return _pull(notify, options) if options.command == "pull" else _apply(notify, options)
    except (BadManifest, *_REFUSALS) as error:
        file = "stdin" if options.file == "-" else options.file
        if options.command == "push":
            _warn(f"Nothing of {file} was applied.")
        elif options.command == "diff":
            _warn(f"{file} cannot be applied.")
        _warn(_describe(error))
        return Exit.REFUSED
    except errors.NotifyError as error:
        _warn(f"{error.code}: {error.message}")
        if options.command == "push" and not 300 <= error.status < 500:
            _warn("If the call got through, all of it was applied. `notifyctl diff` tells.")
        return Exit.CALL_FAILED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "notifyctl",
        description="Keep a Notify app's configuration in a file.",
        epilog=EXIT_STATUSES,
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, epilog=EXIT_STATUSES)
        if name == "pull":
            command.add_argument("file", nargs="?", default="-", help="Default: stdout.")
        else:
            command.add_argument("file", help="The manifest; - reads stdin.")
        command.add_argument("--url", help="Notify's URL. Default: $NOTIFY_URL.")
        command.add_argument("--api-key", help="It names the app. Default: $NOTIFY_API_KEY.")
        command.add_argument(
            "--skip",
            action="append",
            default=[],
            choices=SECTIONS,
            metavar="SECTION",
            help="Leave out a section, such as tenants. May be repeated.",
        )
    return parser


def _connect(parser: argparse.ArgumentParser, options: argparse.Namespace) -> Notify:
    # An empty option is an unset variable in a script. The default may be another app's.
    url = os.environ.get("NOTIFY_URL", "") if options.url is None else options.url
    key = os.environ.get("NOTIFY_API_KEY", "") if options.api_key is None else options.api_key
    if not (url := url.strip()):
        parser.error("Give --url, or set NOTIFY_URL.")
    if not (key := key.strip()):
        parser.error("Give --api-key, or set NOTIFY_API_KEY.")
    if not (key.isascii() and key.isprintable()):  # The HTTP library's error would quote it.
        parser.error("The API key has a line break or another character that no key has.")
    try:
        return Notify(url, key, timeout=TIMEOUT_SECONDS, deadline=TIMEOUT_SECONDS)
    except (ValueError, httpx.InvalidURL) as error:
        parser.error(str(error))


def _pull(notify: Notify, options: argparse.Namespace) -> Exit:
    query = {"skip": ",".join(options.skip) or None}
    text = manifests.dump(notify.request("GET", "/configuration", query=query))
    if options.file == "-":
        sys.stdout.write(text)
        return Exit.DONE
    try:
        Path(options.file).write_text(text, encoding="utf-8")
    except OSError as error:
        raise BadManifest(f"Cannot write {options.file}: {error.strerror}.") from None
    return Exit.DONE


def _apply(notify: Notify, options: argparse.Namespace) -> Exit:
    manifest = {
        name: part for name, part in _read(options.file).items() if name not in options.skip
    }
    manifests.expand(manifest, os.environ)
    is_diff = options.command == "diff"
    plan = notify.request("POST", "/configuration", manifest, query={"dry_run": is_diff})
    _report(plan)
    return Exit.DIFFERS if is_diff and (plan["created"] or plan["updated"]) else Exit.DONE


def _read(file: str) -> Manifest:
    if file == "-":
        return manifests.load(sys.stdin.buffer.read(manifests.MAX_BYTES + 1))
    try:
        with open(file, "rb") as stream:
            return manifests.load(stream.read(manifests.MAX_BYTES + 1))
    except OSError as error:
        raise BadManifest(f"Cannot read {file}: {error.strerror}.") from None


def _report(plan: dict[str, Any]) -> None:
    for item in plan["items"]:
        if item["action"] != "unchanged":
            print(item["action"], item["name"])
            for line in item["difference"] + item["notes"]:
                print(" ", line)
        for warning in item["warnings"]:
            _warn(f"{item['name']}: {warning}")
    words = "{} to create, {} to update" if plan["dry_run"] else "{} created, {} updated"
    summary = words.format(plan["created"], plan["updated"])
    print(f"{plan['app']}: {summary}, {plan['unchanged']} unchanged.")


def _describe(error: Exception) -> str:
    """A message may name only the first of the problems that `details` has."""
    if isinstance(error, errors.Invalid) and error.details and "\n" not in error.message:
        return "\n".join(f"{at}: {each}" for at, found in error.details.items() for each in found)
    return str(error)


def _warn(text: str) -> None:
    print(text, file=sys.stderr)
