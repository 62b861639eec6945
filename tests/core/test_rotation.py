import json
import re
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.db.models import F

from core.encryption import UnreadableSecret
from core.models import ApiKey, App, AuditRecord
from tests.fixtures.api import Api

ROTATE = "/app/token-secret/rotate"
A_DAY = timedelta(days=1, seconds=1)


def test_both_keys_work_until_the_grace_ends(api):
    made = api.post("/keys", {"name": "shop server", "scopes": ["read"]}, expect=201)

    new = api.post(f"/keys/{made['id']}/rotate", expect=201)

    assert (new["name"], new["scopes"], new["expires_at"]) == ("shop server", ["read"], None)
    Api(made["api_key"]).get("/app", expect=200)
    ApiKey.objects.update(expires_at=F("expires_at") - A_DAY)
    Api(made["api_key"]).get("/app", expect=401)
    Api(new["api_key"]).get("/app", expect=200)


def test_rotating_does_not_revive_an_expired_key(api):
    made = api.post("/keys", {"expires_at": "2020-01-01T00:00:00Z"}, expect=201)

    api.post(f"/keys/{made['id']}/rotate", expect=201)

    Api(made["api_key"]).get("/app", expect=401)


def test_tokens_of_both_secrets_work_until_the_grace_ends(api, app, as_recipient):
    before = as_recipient("ada")

    answer = api.post(ROTATE, expect=200)

    after = as_recipient("ada", App(code=app.code, token_secret=answer["token_secret"]))
    before.get("/messages", expect=200)
    after.get("/messages", expect=200)
    stored = App.objects.get(pk=app.pk)
    stored.old_token_secret_expires_at -= A_DAY
    stored.save()
    before.get("/messages", expect=401)
    after.get("/messages", expect=200)
    log = json.dumps(list(AuditRecord.objects.values("before", "after")))
    assert "token_secret" in log
    assert app.token_secret not in log
    assert answer["token_secret"] not in log


def test_a_repeat_drops_no_secret_in_use_unless_told_to(api, as_recipient):
    first = as_recipient("ada")
    api.post(ROTATE, expect=200)

    assert api.post(ROTATE, expect=422)["code"] == "BUSINESS_ERROR"
    first.get("/messages", expect=200)

    api.post(ROTATE, {"grace_seconds": 0}, expect=200)
    first.get("/messages", expect=401)


def test_after_a_reseal_the_old_secret_key_is_not_needed(settings, app):
    old, settings.SECRET_KEY = settings.SECRET_KEY, "new" * 20
    with pytest.raises(UnreadableSecret):
        App.objects.get()
    settings.SECRET_KEY_FALLBACKS = [old]

    call_command("reseal", stdout=StringIO())

    settings.SECRET_KEY_FALLBACKS = []
    assert App.objects.get().token_secret == app.token_secret


def test_a_manager_rotates_in_the_admin(api, app, make_operator):
    manager = make_operator(app, "manager")

    def run(model, action, key):
        form = {"action": action, "_selected_action": key, "confirmed": "yes"}
        return manager.post(f"/admin/core/{model}/", form, follow=True).text

    page = run("apikey", "rotate_keys", ApiKey.objects.get().pk)
    Api(re.search(r"<code>(nk_[\w-]+)</code>", page)[1]).get("/app", expect=200)
    api.get("/app", expect=200)
    run("app", "rotate_token_secrets", app.pk)
    assert App.objects.get().old_token_secret == app.token_secret
