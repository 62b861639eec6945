import json
import time
from datetime import UTC, datetime, timedelta

import jwt
import pytest
from cryptography.fernet import Fernet
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction

from core.auth.keys import issue_key
from core.encryption import UnreadableSecret
from core.models import App, AuditRecord
from tests.fixtures.api import Api


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b'"text"',
        b"\xff\xfe",
        b'{"name": "\\ud800"}',
        b'{"name": "a\\u0000"}',
        b'{"\\u0000": 1}',
        b'{"name": NaN}',
        b'{"attributes": ' + b'{"a":' * 40 + b"1" + b"}" * 41,
        b"[" * 100_000,
    ],
    ids=lambda body: repr(body[:20]),
)
def test_a_broken_body_gets_the_contracts_error(api, body):
    error = api.put("/recipients/ada", body, headers={"X-Request-ID": "r-1"}, expect=400)

    assert error.keys() == {"code", "message", "details", "request_id"}
    assert (error["code"], error["request_id"]) == ("VALIDATION_ERROR", "r-1")


def test_an_oversized_body_is_refused(as_recipient):
    error = as_recipient("ada").put("/preferences", b" " * 300_000, expect=413)

    assert error["code"] == "PAYLOAD_TOO_LARGE"


def test_unknown_routes_methods_and_parameters_are_errors_too(api):
    assert api.get("/nowhere", expect=404)["code"] == "NOT_FOUND"
    assert api.delete("/app", expect=405)["code"] == "METHOD_NOT_ALLOWED"
    assert list(api.get("/keys", pagesize=5, expect=400)["details"]) == ["pagesize"]
    api.get("/recipients", q="a\x00", expect=400)
    api.get("/keys/" + "9" * 30, expect=404)


def test_a_trailing_slash_is_tolerated(api):
    assert api.get("/app/", expect=200)["code"] == "shop"


def test_no_scope_implies_another(app, api_for):
    def allowed(scope):
        api = api_for(app, [scope])
        answers = api.put("/recipients/a", {}), api.get("/app"), api.patch("/app", {})
        return [answer.status_code for answer in answers]

    assert allowed("send") == [200, 403, 403]
    assert allowed("read") == [403, 200, 403]
    assert allowed("manage") == [403, 403, 200]


def test_a_key_is_shown_once_and_dies_when_deleted_or_expired(api, app):
    made = api.post("/keys", {"name": "reader", "scopes": ["read"]}, expect=201)
    reader = Api(made["api_key"])

    assert made["api_key"] not in json.dumps(reader.get("/keys", expect=200))
    api.delete(f"/keys/{made['id']}", expect=204)
    assert reader.get("/app", expect=401)["code"] == "UNAUTHENTICATED"
    Api(issue_key(app, expires_at=datetime.now(UTC) - timedelta(minutes=1))[1]).get(
        "/app", expect=401
    )


def test_only_a_whole_signed_unexpired_token_passes(app, other_app):
    claims = {"app": "shop", "sub": 42, "exp": time.time() + 60}

    def status(key=app.token_secret, algorithm="HS256", **changes):
        signed = {name: value for name, value in (claims | changes).items() if value is not None}
        return Api(jwt.encode(signed, key, algorithm)).get("/preferences").status_code

    assert status() == 200
    refused = [
        status(exp=1),
        status(exp=None),
        status(sub=None),
        status(sub=["x"]),
        status(app="other"),
        status(app={"x": 1}),
        status(other_app.token_secret),
        status(None, "none"),
    ]
    assert set(refused) == {401}


def test_a_token_opens_no_other_route(as_recipient):
    as_recipient("ada").get("/recipients/ada", expect=401)


def test_only_recipient_routes_allow_other_origins(client):
    def allows(path):
        asking = {"Origin": "https://app.example", "Access-Control-Request-Method": "GET"}
        return "Access-Control-Allow-Origin" in client.options(f"/api/v1{path}", headers=asking)

    assert (allows("/messages"), allows("/preferences"), allows("/keys")) == (True, True, False)


def test_pages_go_newest_first_and_tokens_fit_one_query(api, make_recipient):
    for name in "abcde":
        make_recipient(name)

    first = api.get("/recipients", page_size=3, page_token="", include_total="true", expect=200)
    token = first["next_page_token"]
    last = api.get("/recipients", page_token=token, expect=200)

    assert [each["id"] for each in first["items"] + last["items"]] == list("edcba")
    assert (first["total"], last["next_page_token"], "total" in last) == (5, None, False)
    for path, query in [("/keys", {}), ("/recipients", {"active": "true"})]:
        assert api.get(path, page_token=token, **query, expect=400)["code"] == "PAGE_TOKEN_INVALID"


def test_a_change_is_audited_without_its_secret(api):
    tencent_im = {"sdk_app_id": 1, "secret_key": "hush"}

    shown = api.patch("/app", {"locale": "zh_cn", "tencent_im": tencent_im}, expect=200)

    assert shown["tencent_im"] == {"sdk_app_id": 1, "expire_seconds": 86400}
    [record] = api.get("/audit", expect=200)["items"]
    assert (record["actor"], record["action"]) == ("key:tests", "app.update")
    assert record["before"] == {"locale": "en", "tencent_im": None}
    logged = {"sdk_app_id": 1, "secret_key": "(hidden)", "expire_seconds": 86400}
    assert record["after"] == {"locale": "zh-CN", "tencent_im": logged}
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        AuditRecord.objects.all().delete()


def test_secrets_are_sealed_and_survive_a_new_key(app, settings):
    with connection.cursor() as cursor:
        cursor.execute("SELECT token_secret FROM core_app")
        assert app.token_secret not in cursor.fetchone()[0]
    old, settings.SECRET_KEY = settings.SECRET_KEY, Fernet.generate_key().decode()
    with pytest.raises(UnreadableSecret):
        App.objects.get()

    settings.SECRET_KEY_FALLBACKS = [old]
    call_command("reseal")
    settings.SECRET_KEY_FALLBACKS = []

    assert App.objects.get().token_secret == app.token_secret


def test_the_command_creates_an_app_with_a_working_key(db, capsys):
    call_command("app", "create", "blog", "--json")

    made = json.loads(capsys.readouterr().out)
    assert made.keys() == {"app", "api_key", "token_secret"}
    assert Api(made["api_key"]).get("/app", expect=200)["code"] == "blog"
    with pytest.raises(CommandError, match="exists already"):
        call_command("app", "create", "blog")


def test_the_admin_makes_an_app_and_shows_its_key_once(admin_client):
    form = {
        "code": "blog",
        "locale": "en",
        "timezone": "UTC",
        "delivery": "live",
        "default_channels": ["email"],
        "sections": json.dumps({"system": {}}),
        "actions": "url",
    }

    refused = admin_client.post("/admin/core/app/add/", form | {"entries_days": 0})
    made = admin_client.post("/admin/core/app/add/", form, follow=True)

    assert list(refused.context["adminform"].form.errors) == ["entries_days"]
    assert "<code>nk_" in made.text
    assert App.objects.get().sections == [{"code": "system", "titles": {}, "source": "notify"}]


def test_a_viewer_sees_one_app_and_no_secret(app, other_app, make_operator):
    viewer = make_operator(app, "viewer")

    own = viewer.get(f"/admin/core/app/{app.pk}/change/")

    assert own.status_code == 200
    assert app.token_secret not in own.text
    assert viewer.get(f"/admin/core/app/{other_app.pk}/change/").status_code == 302
    assert viewer.post(f"/admin/core/app/{app.pk}/change/", {}).status_code != 200


def test_the_schema_and_its_page_are_served_from_here(client):
    schema = client.get("/api/schema?format=json").json()

    assert "202" in schema["paths"]["/api/v1/notifications"]["post"]["responses"]
    assert "https://" not in client.get("/api/docs").text
