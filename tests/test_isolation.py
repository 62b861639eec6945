"""Walks every API route with another app's credentials, and with too few rights.

The walk follows the URL configuration, so a new route is tried at once, and fails until the tables
here and in `tests/fixtures/stocked.py` let the walk reach it. Each route is also called by its
owner, to prove that the stranger's call was a real attempt.
"""

import json
import re
from urllib.parse import urlencode

from django.urls import URLResolver, get_resolver

from core.api.views import RecipientView
from core.auth.tokens import mint_token
from core.vocabulary import Scope
from tests.fixtures.api import Api
from tests.fixtures.stocked import CONTENT, FRAME, NAME, NEW, WEBHOOK_URL, WORD
from tests.openapi.showroom import undone

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")

# Said here a second time, on purpose. Any other GET needs `read`, and all the rest `manage`.
SCOPES = {
    r"POST /(notifications(/batch)?|events|recipients/batch|recipients/{id}/token)": {"send"},
    r"PUT /(recipients/{id}|preferences)|(POST|DELETE) /addresses": {"send"},
    r"DELETE /messages/{id}|POST /messages/{id}/((un)?snooze|restore)|GET /im/usersig": {"send"},
    r"POST /(presence|channel-events|imports(/{id}/cancel)?)": {"send", "manage"},
    r"(POST|PUT|DELETE) /topics/{code}/(subscribers|signups)": {"send", "manage"},
    r"GET .*|\w+ /messages.*": {"read"},
    r".*": {"manage"},
}
# Routes whose answer holds nothing by which the stocked app could be recognised.
TELLS_NOTHING = {
    *("/providers", "/outbox/trend", "/outbox/retry-policy", "/im/usersig"),
    *("/messages/tabs", "/messages/unread-count", "/search/reindex"),
}
# Under another app's key, the same id names that app's own person, tenant or topic.
MAKES_ITS_OWN = (
    r"PUT /(recipients|tenants)/{id}|POST /recipients/{id}/token|(POST|PUT) /topics/.*/subscribers"
)
# They take a file, so the walk's JSON gets past the scope check and no further.
UPLOADS = {"POST /imports", "POST /assets"}
# Django serves it to describe it. The real one is tested in tests/inbox/test_stream.py.
STREAM = "/messages/stream"

# Every other URL, and why no app's key or role applies to it.
OTHER_DOORS = {
    "": "redirects to the admin",
    "^api/": "the 404 of an unknown route",
    "api/schema": "public",
    "api/docs": "public",
    "readyz": "public",
    "metrics": "has a token of its own",
    "^flower/": "superusers only",
    "unsubscribe/<token>": "the signed link names its app",
    "signup/<app>/<code>": "public, where the topic has `signup`",
    "confirm/<token>": "the random link names its request",
    "view/<uuid:key>": "an archived broadcast is public",
    "^archive/(?P<app>[!-.0-~]+)/(?P<code>[!-.0-~]+)$": "an archive is public",
    r"^archive/(?P<app>[!-.0-~]+)/(?P<code>[!-.0-~]+)/feed\.atom$": "an archive is public",
    "assets/<filename>": "public to whoever has the random name",
    "hooks/^(?P<token>[A-Za-z0-9_-]+)/?$": "the token names its account",
    "hooks/": "the 404 of an unknown hook",
}


def requests_for(ids):
    """The body, or a GET's query, for each call that needs one, aimed at the stocked app."""
    people, everything = {"recipients": [NAME]}, {"all": True}
    device = {"channel": "push", "address": "device"}
    return {
        **{f"POST {path}": body for path, body in NEW.items()},
        **{f"{verb} /topics/{{code}}/subscribers": people for verb in ("POST", "PUT", "DELETE")},
        "POST /topics/{code}/signups": {"email": "visitor@example.com"},
        "POST /signups/erase": {"email": "visitor@example.com"},
        "POST /notifications/batch": {"items": [NEW["/notifications"]]},
        "POST /notifications/recall": {"group": NAME},
        "PATCH /notifications/{id}": {"content": CONTENT},
        "GET /notifications/{id}/explain": {"recipient": NAME},
        "POST /messages/read": {"ids": [ids["/messages"]]},
        "POST /messages/read-all/undo": {"undo_token": "1"},
        "POST /messages/{id}/snooze": {"until": "2999-01-01T00:00:00Z"},
        "GET /users/profiles:batch": {"user_ids": NAME},
        "PATCH /suppressions/{id}": {"reason": "manual"},
        "POST /channel-events": {"items": [FRAME]},
        "POST /outbox/entries/retry": {"ids": [ids["/outbox/entries"]]},
        "POST /outbox/entries/cancel": everything,
        "POST /outbox/entries/replay": everything,
        "POST /recipients/{id}/webhooks/rotate": {"address": WEBHOOK_URL},
        "POST /recipients/{id}/webhooks/enable": {"address": WEBHOOK_URL},
        "POST /outbox/dead/retry": everything,
        "POST /outbox/dead/delete": {"ids": [ids["/outbox/entries"]]},
        "POST /recipients/batch": {"items": [{"id": NAME, "name": "Other"}]},
        "POST /addresses": device,
        "DELETE /addresses": device,
        "POST /broadcasts/{id}/test": {"to": ["editor@example.com"]},
        "POST /broadcasts/{id}/winner": {"variant": "short"},
        "POST /workflow-runs/cancel": {"cancel_key": NAME},
        "POST /rules/{code}/test": NEW["/events"],
    }


def patterns(resolver=None, prefix=""):
    for each in (resolver or get_resolver()).url_patterns:
        if isinstance(each, URLResolver):
            yield from patterns(each, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern), each


def operations():
    for route, pattern in patterns():
        if route.startswith("api/v1/"):
            view = pattern.callback.view_class
            path = PARAMETER.sub(r"{\1}", route.removeprefix("api/v1"))
            for method in view.http_method_names:
                if hasattr(view, method):
                    yield method.upper(), path, issubclass(view, RecipientView)


def text_of(response):
    body = b"".join(response.streaming_content) if response.streaming else response.content
    return body.decode(errors="replace")


def test_every_url_is_walked_or_accounted_for():
    walked = ("api/v1/", "admin/")  # The second in `test_console_isolation.py`.
    assert {route for route, _ in patterns() if not route.startswith(walked)} == set(OTHER_DOORS)


def test_no_route_serves_another_app_or_a_key_without_its_scope(
    stock, api, api_for, app, other_app, other_api
):
    without = {
        frozenset(needed): api_for(app, set(Scope.values) - needed) for needed in SCOPES.values()
    }
    with_only = {scope: api_for(app, [scope]) for scope in Scope.values}
    stock = stock()
    own_token, other_token = (Api(mint_token(each, NAME)[0]) for each in (app, other_app))
    given, faults = requests_for(stock.ids), []

    for method, route, is_for_recipients in operations():
        name, (collection, has_id, _) = f"{method} {route}", route.partition("/{")
        path = re.sub(r"{\w+}", stock.ids[collection], route) if has_id else route
        body = given.get(name)
        if method == "GET" and body:
            path, body = f"{path}?{urlencode(body)}", None

        def call(caller, method=method, path=path, body=body):
            with stock.undoing():
                answer = caller.call(method, path, body, headers={"X-Recipient": NAME})
                text = text_of(answer)
                is_stranger = caller in (other_api, other_token) and method != "GET"
                return answer.status_code, text, is_stranger and stock.changed_tables()

        def expect(holds, fault, name=name):
            faults.extend([] if holds else [f"{name}: {fault}"])

        needed = next(scopes for rule, scopes in SCOPES.items() if re.fullmatch(rule, name))
        expect(call(Api("nk_unknown"))[0] == 401, "takes an unknown key")
        expect(call(without[frozenset(needed)])[0] == 403, f"works without {needed}")
        expect(is_for_recipients or call(own_token)[0] == 401, "takes a recipient token")
        if route == STREAM:
            continue
        for scope in needed:
            status, text, _ = call(with_only[scope])
            is_reached = status < 300 or status in (409, 422) or name in UPLOADS
            expect(is_reached, f"not covered: with {scope}, its owner gets {text}")
        if method == "GET" and not has_id and route not in TELLS_NOTHING:
            expect(stock.is_shown_in(text, path), "not covered: nothing of it is stocked")

        for stranger in [other_api, other_token] if is_for_recipients else [other_api]:
            status, text, changed = call(stranger)
            asked = path + json.dumps(body) + NAME * is_for_recipients
            is_echo = body and status < 300 and stock.is_shown_in(json.dumps(body), NAME)
            expect(is_echo or not stock.is_shown_in(text, asked), f"shows another app's: {text}")
            expect(not changed, f"changes another app's {changed}")
            expect(status < 500, "breaks")
            if has_id and not re.fullmatch(MAKES_ITS_OWN, name):
                expect(status == 404, f"answers {status} for another app's object")

    assert not faults, "\n".join(faults)


def test_no_recipient_route_serves_another_tenant(app, api, send, mailbox):
    """One person is in two tenants. What she has in one is marked with the stock's word."""
    api.patch("/app", {"tencent_im": {"sdk_app_id": 1, "secret_key": "key"}}, expect=200)
    api.put(f"/recipients/{NAME}", {}, expect=200)
    api.put("/tenants/home", {"brand": {"name": WORD}}, expect=200)
    owner, token = (Api(mint_token(app, NAME, tenant=each)[0]) for each in ("home", "away"))
    server = Api(api.credential, {"X-Recipient": NAME, "X-Tenant": "away"})
    send(NAME, tenant="home", content=CONTENT)
    choice = {"types": {"general": {"enabled": False, "frequency_limit": 987}}}
    owner.put("/preferences", choice, expect=200)
    message = owner.get("/messages", expect=200)["items"][0]["id"]
    given = requests_for({"/messages": message, "/outbox/entries": ""})
    given["PUT /preferences"] = {"types": {"general": {"enabled": True, "frequency_limit": 5}}}

    def at_home():
        return [text_of(owner.get(path)) for path in ("/messages", "/preferences")]

    before, faults, marks = at_home(), [], rf'{WORD}|:987\b|"home"'
    assert all(re.search(marks, text) for text in before)
    for method, route, is_for_recipients in operations():
        if not is_for_recipients or route == STREAM:
            continue
        name, path = f"{method} {route}", route.replace("{id}", message)
        body = given.get(name)
        if method == "GET" and body:
            path, body = f"{path}?{urlencode(body)}", None
        for stranger in (token, server):
            with undone():
                answer = stranger.call(method, path, body)
                text = text_of(answer)
                is_right = (
                    "MESSAGE_NOT_FOUND" in text if "{id}" in route else answer.status_code < 300
                )
                checks = {
                    "shows another tenant's": not re.search(marks, text),
                    "changes another tenant's": at_home() == before,
                    "answers wrongly": is_right,
                }
            faults += [f"{name} {fault}: {text}" for fault, holds in checks.items() if not holds]

    assert WORD not in text_of(token.get("/messages", headers={"X-Tenant": "home"}))
    assert WORD not in text_of(token.get("/messages", tenant="home"))
    assert not faults, "\n".join(faults)
