"""Adds the opt-outs that the suppression list holds to the history of consents."""

from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from channels.suppressions.signals import opt_outs_changed
from channels.vocabulary import SuppressionSource
from core.models import App
from notify.preferences.consents.actions import note
from notify.preferences.consents.verdict import Key
from notify.preferences.consents.vocabulary import ConsentSource, Subject

# Not `LINK`: the page makes that note itself, as it knows one click from its own button.
_SOURCES: dict[str, str] = {
    SuppressionSource.SEND: ConsentSource.PROVIDER,
    SuppressionSource.HOOK: ConsentSource.PROVIDER,
    SuppressionSource.RETURNED_MAIL: ConsentSource.PROVIDER,
    SuppressionSource.IMPORT: ConsentSource.IMPORT,
    SuppressionSource.API: ConsentSource.API,
    SuppressionSource.ADMIN: ConsentSource.OPERATOR,
}


@receiver(opt_outs_changed)
def _on_change(
    app: App, channel: str, digests: Sequence[bytes], is_lifted: bool, source: str, **_: Any
) -> None:
    if source in _SOURCES:
        note(app, digests, Key(Subject.EVERYTHING, "", channel), is_lifted, _SOURCES[source])
