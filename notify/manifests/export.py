"""An app's configuration as a manifest. By default it holds no secret."""

from typing import Any

from core.app_settings import AppOut
from core.models import App
from notify.events.models import Subscription
from notify.manifests.kinds import KINDS

APP = "app"
# A secret; and whether messages leave, in which staging must differ from production.
NOT_EXPORTED = {"code", "tencent_im", "delivery"}


def export(app: App, *, whole_urls: bool = False) -> dict[str, Any]:
    lists = {
        name: [kind.for_file(row) for row in kind.rows(app).filter(kind.exported)]
        for name, kind in KINDS.items()
    }
    if whole_urls:
        urls = {each.code: each.url for each in Subscription.objects.filter(app=app)}
        for fields in lists["subscriptions"]:
            if url := urls.get(fields["code"]):
                fields["url"] = url
    return {APP: exported_settings(app)} | {name: items for name, items in lists.items() if items}


def exported_settings(app: App) -> dict[str, Any]:
    return {name: value for name, value in settings_of(app).items() if name not in NOT_EXPORTED}


def settings_of(app: App) -> dict[str, Any]:
    return AppOut.model_validate(app).model_dump(mode="json", exclude={"code"})
