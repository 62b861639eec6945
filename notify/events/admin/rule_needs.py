"""Which of the rule form's fields go with which choices."""

from typing import Any

from notify.events.vocabulary import Action

_SEND = {"action": [Action.SEND]}
_MEMBERSHIP = {"action": [Action.SUBSCRIBE, Action.UNSUBSCRIBE]}
_ON_PEOPLE = {"action": [each for each in Action if each != Action.SEND]}

SEND_OPTIONS = (
    *("data", "type", "section", "priority", "inbox", "mandatory", "layout", "no_layout"),
    *("accounts", "tenant", "group", "sender", "related", "send_at", "expires_at", "payload"),
)
# A field counts only where the others hold one of these sets of choices. `rule.js` reads it too.
NEEDS: dict[str, list[dict[str, Any]]] = {
    **{name: [_SEND] for name in ("who", "sends", "channels", *SEND_OPTIONS)},
    "to": [_ON_PEOPLE, _SEND | {"who": ["to"]}],
    "people": [_SEND | {"who": ["people"]}],
    "which_topics": [_MEMBERSHIP],
    "topics": [_MEMBERSHIP | {"which_topics": ["topics"]}, _SEND | {"who": ["topics"]}],
    "topic": [_MEMBERSHIP | {"which_topics": ["topic"]}, _SEND | {"who": ["topic"]}],
    "segment": [_SEND | {"who": ["segment"]}],
    "filter": [_SEND | {"who": ["segment", "filter"]}],
    "exclude": [_SEND | {"who": ["segment", "filter", "everyone"]}],
    "audience": [_SEND | {"who": ["audience"]}],
    "template": [_SEND | {"sends": ["template"]}],
    "workflow": [_SEND | {"sends": ["workflow"]}],
    "cancel_key": [_SEND | {"sends": ["workflow"]}],
    "recipient_fields": [{"action": [Action.UPSERT_RECIPIENT]}],
    "topic_kind": [{"action": [Action.SUBSCRIBE]}],
    "archive_inbox": [{"action": [Action.DEACTIVATE_RECIPIENT]}],
}
