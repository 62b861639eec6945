"""Which Kafka topics an app may use. All apps share one cluster, so only its operator decides."""

from collections.abc import Iterable, Sequence

from core.errors import PermissionDenied
from core.models import App
from core.revision import per_revision
from notify.events.models import TopicGrant
from notify.events.patterns import matches


@per_revision
def grants_of(app: App) -> Sequence[str]:
    return list(TopicGrant.objects.filter(app=app).values_list("pattern", flat=True))


def is_granted(app: App, topic: str) -> bool:
    """`topic` may be a pattern: it fits a grant only if its every star lies under one of those."""
    return any(matches(grant, topic) for grant in grants_of(app))


def grant(app: App, topics: Iterable[str]) -> None:
    for topic in topics:
        if not is_granted(app, topic):
            TopicGrant.objects.create(app=app, pattern=topic)


def require_grants(app: App, topics: Iterable[str]) -> None:
    if missing := [topic for topic in topics if not is_granted(app, topic)]:
        raise PermissionDenied(
            f"This app is not granted the Kafka topic {missing[0]!r}. The installation's operator "
            "grants topics in the admin, or with `notify apply`.",
            {"kafka_topics": missing},
        )


def refuse_others_topics(app: App, topics: Iterable[str]) -> None:
    """An app must not write where another app reads, unless it may read there too."""
    others = list(TopicGrant.objects.exclude(app=app).values_list("pattern", flat=True))
    for topic in topics:
        if not is_granted(app, topic) and any(matches(other, topic) for other in others):
            raise PermissionDenied(
                f"The Kafka topic {topic!r} is granted to another app.", {"kafka_topic": topic}
            )
