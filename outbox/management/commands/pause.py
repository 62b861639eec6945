from core.models import App
from outbox.management.pausing import PausingCommand
from outbox.operating.controls import pause
from outbox.schemas import PauseScope


class Command(PausingCommand):
    help = "Hold back delivery. Notifications are still accepted."

    def change(self, app: App, scope: PauseScope, *, is_named: bool) -> None:
        pause(app, scope)
