from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction

from core.audit import acting_as
from notify.signin import links, totp
from notify.signin.access import record, revoke_access

ACTIONS = {
    "link": "Print a link that logs the user in once, without password, provider or code.",
    "reset-totp": "Remove the user's authenticator and recovery codes.",
    "end-sessions": "Log the user out everywhere, and void their links.",
}


class Command(BaseCommand):
    help = "Let a user into the console, or log them out."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for name, summary in ACTIONS.items():
            actions.add_parser(name, help=summary, description=summary).add_argument("username")

    @transaction.atomic
    def handle(self, *, action: str, username: str, **options: Any) -> str:
        if (user := User.objects.filter(username=username).first()) is None:
            raise CommandError(f"No user is called {username!r}. `createsuperuser` makes one.")
        with acting_as("command line"):
            if action == "link":
                return self._link(user)
            if action == "reset-totp":
                if not totp.turn_off(user):
                    raise CommandError(f"{username} has no authenticator.")
                return f"Removed the authenticator of {username}, and ended their sessions."
            revoke_access(user)
            record("sessions_end", user)
            return f"Ended the sessions of {username}."

    def _link(self, user: User) -> str:
        if not (user.is_active and user.is_staff):
            raise CommandError(f"{user} is switched off. `createsuperuser` makes another user.")
        self.stderr.write("Open this within 10 minutes. It works once.", style_func=str)
        return links.issue(user, links.Purpose.SIGN_IN)
