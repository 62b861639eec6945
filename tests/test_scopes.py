"""Holds every route to the scope table of SECURITY.md, by what a call changes and gives away.

`tests/notify/rpc/test_access.py` holds each RPC to the scope of its route.
"""

import re
from urllib.parse import urlencode

import pytest

from channels.models import Account, CapturedMessage
from notify.events.models import EventConflict
from notify.imports.models import Import
from tests.fixtures.stocked import NAME, NEW, WORD, every_row
from tests.test_isolation import STREAM, operations, requests_for, text_of

# The audit log names a secret that changed, with "(hidden)" for its value.
CREDENTIAL_FIELDS = (
    r'"(token|user_sig|secret|token_secret|key|hook_url|unsubscribe_url)":"(?!\(hidden\)")'
)

# For a key with one scope: the calls that may change something, that may show what the app has
# stored, and that may give a credential.
ALLOWED = {
    "read": (
        r"POST /messages/(read|read-all(/undo)?|seen-all|{id}/(un)?(read|archive))",
        r".*",
        r"",
    ),
    "send": (
        r"POST /(notifications(/batch)?|events|channel-events|imports/{id}/cancel)"
        r"|POST /recipients/batch|PUT /(recipients/{id}|preferences)|\w+ /addresses"
        r"|\w+ /topics/{code}/(subscribers|signups)"
        r"|DELETE /messages/{id}|POST /messages/{id}/((un)?snooze|restore)",
        # A token, which it can mint, shows these too.
        r"PUT /preferences|POST /messages/{id}/((un)?snooze|restore)",
        r"POST /recipients/{id}/token|GET /im/usersig",
    ),
}


def plant_secrets(app, api):
    """Returns the credentials, and puts the stock's word where only a reader may find it."""
    api.post("/events", NEW["/events"] | {"data": {"user": WORD}}, expect=409)
    assert EventConflict.objects.exists()
    Import.objects.update(filename="a.csv", errors=[{"row": 1, "column": "", "message": WORD}])
    link = CapturedMessage.objects.exclude(unsubscribe_url="").first().unsubscribe_url
    CapturedMessage.objects.update(content={"body": link})
    hooks = Account.objects.values_list("hook_token", flat=True)
    return [link, *hooks, app.token_secret, app.hash_key, NEW["/subscriptions"]["secret"]]


@pytest.mark.parametrize("scope", ALLOWED)
def test_a_key_changes_and_learns_only_what_its_scope_says(scope, stock, app, api, api_for):
    key, stock = api_for(app, [scope]), stock()
    secrets = plant_secrets(app, api)
    before = every_row()
    given, faults = requests_for(stock.ids), []

    for method, route, _ in operations():
        if route == STREAM:
            continue
        name, (collection, has_id, _) = f"{method} {route}", route.partition("/{")
        path = re.sub(r"{\w+}", stock.ids[collection], route) if has_id else route
        body = given.get(name)
        if method == "GET" and body:
            path, body = f"{path}?{urlencode(body)}", None
        with stock.undoing():
            text = text_of(key.call(method, path, body, headers={"X-Recipient": NAME}))
            did = {
                "changes something": every_row() != before,
                "reads data back": WORD in text and WORD not in str(body),
                "gives a credential": re.search(CREDENTIAL_FIELDS, text)
                or any(secret in text for secret in secrets),
            }
        for (deed, is_done), allowed in zip(did.items(), ALLOWED[scope], strict=True):
            if is_done and not re.fullmatch(allowed, name):
                faults.append(f"{name} {deed}: {text[:300]}")

    assert not faults, "\n".join(faults)


def test_a_put_answers_with_the_profile_only_to_a_key_that_may_read(app, api, api_for):
    assert api.put("/recipients/ada", {"name": "Ada"}, expect=200)["name"] == "Ada"
    saved = api_for(app, ["send"]).put("/recipients/ada", {"locale": "de"}, expect=200)
    assert saved.keys() == {"id", "updated_at"}
    assert api.get("/recipients/ada", expect=200)["locale"] == "de"
