"""What has become of the messages of earlier steps: the `steps` of a condition."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Q

from inbox.models import InboxMessage
from notify.workflows.models import StepEvent
from notify.workflows.steps.progress import Progress
from outbox.models import Entry
from outbox.queue.states import Reason, Status

# These suppressions count as failures. An opt-out does not.
_UNREACHABLE = (
    *(Reason.NO_ADDRESS, Reason.NO_ACCOUNT, Reason.NO_PROVIDER_TEMPLATE),
    *(Reason.SUPPRESSION_LIST, Reason.OFFLINE),
)

Message = tuple[int, int]  # A notification and a recipient.
Item = Mapping[str, Any]  # Of a run's history.


class Delivery(NamedTuple):
    channel: str
    status: str
    reason: str
    opened_at: object
    clicked_at: object

    @property
    def has_failed(self) -> bool:
        is_unreachable = self.status == Status.SUPPRESSED and self.reason in _UNREACHABLE
        return is_unreachable or self.status == Status.DEAD


class Facts:
    """Of the messages that these history items name, from two queries."""

    def __init__(self, items: Iterable[Item], people: Iterable[int]) -> None:
        sent = {item.get("notification_id") for item in items}
        theirs = {"notification__in": sent - {None}, "recipient__in": set(people)}
        copies = InboxMessage.objects.filter(**theirs)
        self._is_read: dict[Message, bool] = {
            (notification, person): read_at is not None
            for notification, person, read_at in copies.values_list(
                "notification", "recipient", "read_at"
            )
        }
        self._deliveries: dict[Message, list[Delivery]] = defaultdict(list)
        to_destination = Q(notification__in=theirs["notification__in"], recipient=None)
        entries = Entry.objects.filter(Q(**theirs) | to_destination)
        for notification, person, *rest in entries.values_list(
            "notification", "recipient", *Delivery._fields
        ):
            self._deliveries[notification, person or 0].append(Delivery(*rest))

    def of(self, item: Item, person_id: int) -> dict[str, bool]:
        """`item` is the last of a step, or empty for a step that was not taken."""
        message = (item.get("notification_id", 0), person_id)
        deliveries = self._deliveries.get(message) or self._deliveries.get((message[0], 0), [])
        return facts_of(item.get("event"), deliveries, self._is_read.get(message))


def facts_of(
    event: str | None, deliveries: Sequence[Delivery] = (), is_read: bool | None = None
) -> dict[str, bool]:
    """`event` is the step's last. `is_read` is of its inbox copy, and None if it has none."""
    is_shown = is_read is not None
    statuses = {each.status for each in deliveries}
    # One dead device among three is no failure of push.
    working = {each.channel for each in deliveries if not each.has_failed}
    is_opened = any(each.opened_at or each.clicked_at for each in deliveries)
    return {
        "sent": is_shown or bool(statuses & {Status.SENT, Status.DELIVERED}),
        "delivered": Status.DELIVERED in statuses if deliveries else is_shown,
        "read": is_opened or bool(is_read),
        "failed": any(each.channel not in working for each in deliveries),
        "skipped": event == StepEvent.SKIPPED,
        "arrived": event == StepEvent.ARRIVED,
    }


def combined(each: Sequence[Mapping[str, bool]]) -> dict[str, bool]:
    """A fact holds for a digest if it does for all its triggers. For `failed`, one is enough."""
    return {
        name: (any if name == "failed" else all)(facts[name] for facts in each) for name in each[0]
    }


def step_facts(runs: Sequence[Progress]) -> list[dict[str, dict[str, bool]]]:
    """For each run, those of its earlier steps that have names."""
    items = (item for progress in runs for item in progress.history)
    facts = Facts(items, (progress.person.id for progress in runs))
    return [
        {
            name: facts.of(last.get(index, {}), progress.person.id)
            for index, name in enumerate(progress.step_names[: progress.step])
            if name
        }
        | (progress.gathered.step_facts if progress.gathered else {})
        | (progress.supposed_facts or {})
        for progress in runs
        for last in [{item["step"]: item for item in progress.history}]
    ]
