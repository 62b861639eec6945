"""What a start tells the operator."""

import json
import shlex
import sys

import click

from config.environment import load_environment
from config.launcher.home import Home
from config.launcher.installation import Installation
from config.launcher.logs import say

FIRST_MESSAGE = {
    "to": {"id": "ada", "email": "ada@example.com"},
    "content": {"title": "Hello, Ada", "body": "Notify is running."},
}


def welcome(installation: Installation) -> None:
    home = installation.home
    url = home.setting("NOTIFY_PUBLIC_URL") or installation.url
    say(click.style(f"\nNotify is ready at {url}\n", bold=True))
    say(f"  Admin     {url}/admin/\n  API docs  {url}/api/docs\n  Flower    {url}/flower/")
    if grpc_port := home.setting("NOTIFY_GRPC_PORT"):
        host = installation.url.removeprefix("http://").rpartition(":")[0]
        say(f"  gRPC      {host}:{grpc_port}")
    say(f"  Logs      {home.path / 'logs'}")
    # Anything but a terminal is likely a log, which others read and which is kept.
    if home.read("welcome").get("is_first") or sys.stdout.isatty():
        say(describe_credentials(home, installation.url))
        home.save("welcome", {"is_first": False})
    elif home.read("credentials"):
        say(f"  Login     in {home.path / 'credentials.json'}\n")
    say("Press Ctrl-C to stop.")


def note_first_start(home: Home) -> None:
    """Kept in the home, so that the credentials are still printed if this start fails later."""
    home.save("welcome", {"is_first": True})


def describe_credentials(home: Home, url: str) -> str:
    """Those that the first start made, for as long as they work."""
    credentials = home.read("credentials")
    lines = []
    if not load_environment().allows_passwords:
        lines.append("  Login     through your provider, or with `notify signin link USER`")
    elif "password" in credentials:
        lines.append(f"  Login     {credentials['username']} / {credentials['password']}")
    if key := credentials.get("api_key"):
        lines += [
            f"  API key   {key}",
            "\nSend a message to an inbox and to the mailbox, which the admin shows:\n",
            curl_line(url, key),
        ]
    return "\n".join(lines) + "\n"


def curl_line(url: str, key: str) -> str:
    headers = ["-H", f"Authorization: Bearer {key}", "-H", "Content-Type: application/json"]
    body = json.dumps(FIRST_MESSAGE)
    return shlex.join(["curl", f"{url}/api/v1/notifications", *headers, "-d", body])
