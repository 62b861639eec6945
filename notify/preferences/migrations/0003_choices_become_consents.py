"""Turns stored preferences and left topics into consents, and adds the type `broadcast`.

Each batch commits by itself and leaves nothing of what it has converted, so a rerun goes on.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any
from uuid import uuid4

from django.db import connection, migrations, transaction

from channels.suppressions.suppression_list import digest
from core.models import App as AppWithMethods

BATCH = 500
OUTSIDE_CHANNELS = ("email", "sms", "wechat", "push", "chat", "webhook")

SENT_CHANNELS = """
SELECT app_id, type, array_agg(DISTINCT channel) FILTER (WHERE recipient_id IS NOT NULL)
  FROM outbox_entry WHERE kind = 'message' GROUP BY app_id, type
"""
# Models would take ten times as long to build and to save.
ADD_CONSENTS = """
COPY preferences_consent (app_id, recipient_id, digest, subject, code, channel, granted, origin,
                          source, in_force) FROM STDIN
"""
SAVE_PREFERENCES = """
UPDATE core_recipient AS stored SET preferences = given.preferences
  FROM json_to_recordset(%s) AS given (id bigint, preferences jsonb)
 WHERE stored.id = given.id AND stored.id = ANY(%s::bigint[])
"""

Answer = tuple[str, str, str, bool]  # Subject, code, channel, granted.


def with_broadcast(preferences: dict[str, Any]) -> dict[str, Any]:
    """What was chosen for `general` also holds for `broadcast`. Where both say, a no wins."""
    types = preferences.get("types", {})
    if "general" not in types:
        return preferences
    general, own = types["general"], types.get("broadcast", {})
    both = general | own
    if general.get("enabled") is False:
        both["enabled"] = False
    if "channels" in general:
        both["channels"] = [each for each in both["channels"] if each in general["channels"]]
    return preferences | {"types": types | {"broadcast": both}}


def convert_settings(apps: Any, schema_editor: Any) -> None:
    types = apps.get_model("preferences", "NotificationType").objects
    with schema_editor.connection.cursor() as cursor:
        cursor.execute(SENT_CHANNELS)
        sent = cursor.fetchall()
    for app_id, code, channels in sent:
        types.filter(app=app_id, code=code).update(sent_channels=channels or [])
    for general in types.filter(code="general"):
        settings = ("section", "channels", "optional_channels", "mandatory")
        copied = {name: getattr(general, name) for name in settings}
        types.get_or_create(app_id=general.app_id, code="broadcast", defaults=copied)
    all_apps = apps.get_model("core", "App").objects
    for pk, defaults in all_apps.values_list("pk", "default_preferences"):
        changes = {"default_preferences": with_broadcast(defaults), "revision": uuid4()}
        all_apps.filter(pk=pk).update(**changes)


def take_answers(preferences: dict[str, Any]) -> Iterator[Answer]:
    """Takes `enabled` and `channels` out of the preferences."""
    types = preferences.get("types", {})
    for code, fields in list(types.items()):
        subject, about = ("everything", "") if code == "*" else ("type", code)
        if "enabled" in fields:
            yield subject, about, "", fields.pop("enabled")
        if (allowed := fields.pop("channels", None)) is not None:
            yield from ((subject, about, each, True) for each in dict.fromkeys(allowed))
            yield from (
                (subject, about, each, False) for each in OUTSIDE_CHANNELS if each not in allowed
            )
        if not fields:
            del types[code]
    if not types:
        preferences.pop("types", None)


def convert_people(apps: Any, schema_editor: Any) -> None:
    people = apps.get_model("core", "Recipient").objects
    members = apps.get_model("preferences", "TopicMember").objects

    @cache
    def app_of(pk: int) -> AppWithMethods:
        keys = apps.get_model("core", "App").objects.values_list("hash_key", flat=True)
        return AppWithMethods(pk=pk, hash_key=keys.get(pk=pk))

    choosers = people.exclude(preferences=None).values_list("pk", flat=True)
    leavers = members.filter(subscribed=False).values_list("recipient", flat=True)
    ids = sorted({*choosers, *leavers})
    for start in range(0, len(ids), BATCH):
        with transaction.atomic():
            convert_batch(apps, app_of, ids[start : start + BATCH])


def convert_batch(apps: Any, app_of: Any, ids: list[int]) -> None:
    recipient_model = apps.get_model("core", "Recipient")
    locked = recipient_model.objects.select_for_update(no_key=True).order_by("external_id")
    people = list(
        locked.filter(pk__in=ids).values_list("pk", "app", "email", "phone", "preferences")
    )
    left = apps.get_model("preferences", "TopicMember").objects.filter(
        recipient__in=ids, subscribed=False
    )
    answers: dict[int, list[Answer]] = defaultdict(list)
    for pk, code in left.values_list("recipient", "topic__code"):
        answers[pk].append(("topic", code, "", False))
    addresses = defaultdict(set)
    for pk, *address in (
        apps.get_model("core", "Address")
        .objects.filter(recipient__in=ids, channel__in=["email", "sms"])
        .values_list("recipient", "channel", "address")
    ):
        addresses[pk].add(tuple(address))

    consents, remaining = [], []
    for pk, app_id, email, phone, stored in people:
        preferences = with_broadcast(stored or {})
        answers[pk] += take_answers(preferences)
        remaining.append({"id": pk, "preferences": preferences or None})
        theirs = addresses[pk] | {("email", email), ("sms", phone)}
        hashed = {(on, digest(app_of(app_id), on, address)) for on, address in theirs if address}
        for subject, code, channel, granted in answers[pk]:
            digests = {each for on, each in hashed if not granted and channel in ("", on)}
            # Only the person, or an operator for them, could leave a topic.
            origin = "person" if subject == "topic" else ""
            consents += [
                (app_id, pk, each, subject, code, channel, granted, origin, "unknown", True)
                for each in (None, *digests)
            ]
    with connection.cursor() as cursor:
        with cursor.copy(ADD_CONSENTS) as copy:
            for consent in consents:
                copy.write_row(consent)
        cursor.execute(SAVE_PREFERENCES, [json.dumps(remaining), ids])
    left.delete()


def refuse_to_lose_consents(apps: Any, schema_editor: Any) -> None:
    if apps.get_model("preferences", "Consent").objects.filter(in_force=True).exists():
        raise RuntimeError("Going back would lose people's opt-outs. Restore a backup instead.")


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("preferences", "0002_consents"), ("outbox", "0001_initial")]
    operations = [
        migrations.RunPython(convert_settings, migrations.RunPython.noop),
        migrations.RunPython(convert_people, refuse_to_lose_consents),
        migrations.RemoveField("topicmember", "subscribed"),
    ]
