"""Walks every console page as another app's manager, and as a viewer.

Each route gets a plain walk. One that does more than list, show or delete a row also needs an entry
in `calls`, which its owner makes too, to prove that the stranger's call was a real attempt.
"""

import json
import re
from typing import NamedTuple
from urllib.parse import urlencode

import pytest
from django.apps import apps
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models.functions import Now
from django.test import Client
from django.urls import reverse

from channels.models import Account
from core.admin.base import AppScopedAdmin
from core.admin.widgets.sources import SOURCES
from core.models import Recipient
from notify.broadcasts.models import Broadcast
from notify.broadcasts.preparing.composing import revision_of
from notify.events.models import Rule
from notify.imports.actions import draft_import
from notify.imports.options import ImportOptions
from notify.preferences.models import Topic
from notify.recipients.webhooks import webhooks_of
from notify.workflows.admin.recipes import RECIPES
from notify.workflows.models import Run, Workflow
from outbox.models import Entry
from tests.fixtures.assets import image_bytes
from tests.fixtures.stocked import CONTENT, NAME, NEW, WORD
from tests.test_isolation import PARAMETER, patterns, text_of

# The site's own pages, with what to ask of each. A model's pages are found by themselves.
SITE_PAGES = {
    **dict.fromkeys(("login", "logout", "password_change", "password_change_done"), ({},)),
    **dict.fromkeys(("jsi18n", "texts", "language", "time_zone", "authenticator"), ({},)),
    **dict.fromkeys(("steer", "options", "filter_words", "filter_count"), ({},)),
    # The steps of logging in, which open to anyone. tests/notify/signin covers them.
    **dict.fromkeys(("provider", "callback", "code", "reset", "link"), ()),
    "index": ({}, {"app": "{app}"}),
    "search": ({"s": NAME}, {"s": NAME, "extended": 1}),
    "explain": ({"q": NAME}, {"notification": "{notification}", "recipient": NAME}),
    "autocomplete": (
        {"app_label": "preferences", "model_name": "topicmember", "field_name": "recipient"},
    ),
}
YES = {"post": "yes", "confirmed": "yes"}
FORM = {"verb": "retry", "version": 1, "resume": "", "address": "a@example.com"}
USUAL = ("_changelist", "_add", "_change", "_history", "_delete")
# Its owner would ask real name servers, so it gets the plain walk alone.
NOT_CALLED = {"channels_account_dns"}
WRITES = "writes"
REFUSALS = (302, 403, 404, 405)
PARTS = 3  # On a busy machine, the whole walk would pass a transaction's time limit.


class Page:
    def __init__(self, route, pattern):
        self.route, self.name = route, pattern.name
        admins = (
            admin.site.get_model_admin(model)
            for model in filter(admin.site.is_registered, apps.get_models())
            if self.name.startswith(f"{model._meta.app_label}_{model._meta.model_name}_")
        )
        self.admin = next(admins, None)
        self.is_per_app = isinstance(self.admin, AppScopedAdmin) and hasattr(
            self.admin.model, self.admin.app_path.partition("__")[0]
        )
        self.has_id = bool(PARAMETER.search(route))

    def key(self, stock):
        if not self.is_per_app:
            return 1 if self.admin else stock.app.pk
        rows = self.admin.model._default_manager.filter(**{self.admin.app_path: stock.app.pk})
        if self.admin.opts.model_name == "deadletter":
            rows = rows.filter(status="dead")
        assert rows.exists(), f"Not covered: no {self.admin.opts.label} is stocked."
        return rows.first().pk

    def urls(self, stock):
        key, words = str(self.key(stock)), {"name": "cancel", "kind": "people"}
        path = PARAMETER.sub(lambda found: words.get(found[1], key), self.route)
        ids = {"app": stock.app.pk, "notification": stock.ids["/notifications"]}
        asked = [{"app": "{app}"}] if self.admin else SITE_PAGES[self.name]
        for query in [*asked, {}] if self.name.endswith("_changelist") else asked:
            yield f"/{path}?" + urlencode({k: str(v).format(**ids) for k, v in query.items()})

    def forms(self, stock):
        """Each with whether a viewer sends it too. She is refused alike for all three of a list."""
        yield FORM | YES | {"app": stock.app.pk}, True
        if self.name.endswith("_changelist"):
            row = FORM | {"_selected_action": self.key(stock), "index": 0}
            for action in ("delete_selected", *(self.admin.actions or ())):
                chosen = row | {"action": getattr(action, "__name__", action)}
                yield chosen | YES | {"select_across": 0}, True
                yield chosen | YES | {"select_across": 1}, False
                yield chosen | {"select_across": 1}, False  # The page that asks first.


def pages():
    # The two that are regular expressions only redirect: an app's index, and any unknown page.
    routes = [each for each in patterns() if each[0].startswith("admin/") and "(?P<" not in each[0]]
    # Django's one route without a name redirects to the row's change page.
    unnamed = [route for route, pattern in routes if not pattern.name]
    assert all(route.endswith("/<path:object_id>/") for route in unnamed), unnamed
    return [Page(route, pattern) for route, pattern in routes if pattern.name]


def visit(stock, browser, url, form=None):
    """The status, the text, and the tables in which the stocked app's rows changed."""
    cookies = browser.cookies.output(header="", attrs=[], sep=";")
    with stock.undoing():
        answer = (
            browser.get(url)
            if form is None
            else browser.post(url, form, *["application/json"] * isinstance(form, str))
        )
        found = answer.status_code, text_of(answer), form and stock.changed_tables()
    browser.cookies.clear()
    browser.cookies.load(cookies)
    return found


@pytest.fixture
def operators(make_operator, app, other_app):
    """The owner, a viewer and a stranger."""
    roles = ((app, "manager"), (app, "viewer"), (other_app, "manager"))
    return [make_operator(*each) for each in roles]


@pytest.mark.parametrize("part", range(PARTS))
def test_no_page_serves_another_app_or_lets_a_viewer_write(operators, stock, part):
    (owner, viewer, stranger), nobody = operators, Client()
    stock, faults = stock(), []

    for page in pages()[part::PARTS]:
        urls = list(page.urls(stock))
        for url in urls:

            def expect(holds, fault, url=url):
                faults.extend([] if holds else [f"{url}: {fault}"])

            if page.name != "login":
                expect(visit(stock, nobody, url)[0] == 302, "opens with no login")
            if page.admin and not page.is_per_app:
                for form in (None, FORM | YES):
                    status = visit(stock, stranger, url, form)[0]
                    is_refused = status in REFUSALS and (page.has_id or status != 302)
                    expect(is_refused, f"answers {status} to one who is no superuser")
                continue
            status, text, _ = visit(stock, stranger, url)
            expect(not stock.is_shown_in(text, url), "shows another app's data")
            expect(not page.has_id or status in REFUSALS, f"answers {status} for another's row")
            if page.is_per_app and "?app" in url and page.name.endswith(("_changelist", "_change")):
                status, text, _ = visit(stock, owner, url)
                expect(status in (302, 403) or stock.is_shown_in(text), "not covered: not stocked")
            for form, is_for_viewer in page.forms(stock) if url == urls[-1] else ():
                _, text, changed = visit(stock, stranger, url, form)
                expect(not changed, f"a stranger changes {changed} with {form}")
                expect(not stock.is_shown_in(text, url), f"{form} shows data")
                changed = is_for_viewer and visit(stock, viewer, url, form)[2]
                expect(not changed, f"a viewer changes {changed} with {form}")

    assert not faults, "\n".join(faults)


class Call(NamedTuple):
    name: str
    arguments: tuple = ()
    query: dict | None = None
    form: dict | str | None = None
    effect: str = WORD  # For its owner: it writes, or its answer has this pattern.

    @property
    def url(self):
        return reverse(f"admin:{self.name}", args=self.arguments, query=self.query)


def calls(ids, app):
    """All name the stocked app's rows. `app` is the app in whose name they are made."""
    of_app, sent, draft = {"app": app}, ids["/broadcasts"], ids["draft"]
    person, entry, notification = ids["person"], ids["dead"], ids["/notifications"]

    def write(name, *arguments, query=None, **form):
        return Call(name, arguments, query, YES | form, WRITES)

    for kind in sorted(SOURCES.keys() - {"channels"}):
        yield Call("options", (kind,), of_app, effect=f"{WORD}|{NAME}")
    yield Call("options", ("people",), of_app | {"q": NAME})
    yield Call("options", ("topics",), of_app, {"value": NAME})
    named = json.dumps({"field": "name", "op": "eq", "value": WORD})
    yield Call("filter_count", (), of_app, named, '"count": 1')
    yield write("steer", ids["app"])

    yield Call("assets_asset_library", (), of_app)
    image = SimpleUploadedFile("new.png", image_bytes(size=(5, 5)))
    yield write("assets_asset_library", query=of_app, file=image)
    reader = of_app | {"render": {"channel": "email", "recipient": NAME}}
    blocks = [{"type": "partial", "code": NAME}]
    for content in ({"body": "{{ recipient.name }}"}, {"blocks": blocks}):
        text = reader | {
            "template": {"code": "draft", "locales": {"en": {"title": "Hi"} | content}}
        }
        yield Call("templates_template_preview", form=json.dumps(text))
        if "blocks" in content:
            text["render"] = {"channel": "email"}
            yield Call("templates_template_preview", form=json.dumps(text))
    text = {"code": "draft", "locales": {"en": {"title": "Hi"}}}
    test = of_app | {"template": text, "render": {"channel": "in_app"}, "to": NAME}
    yield Call("templates_template_send_test", form=json.dumps(test), effect=WRITES)
    partial = reader | {"partial": {"code": "draft", "blocks": blocks}}
    yield Call("templates_template_source_preview", form=json.dumps(partial))
    markup = of_app | {"kind": "template", "blocks": blocks}
    yield Call("templates_template_blocks_html", form=json.dumps(markup), effect='"html"')

    trial = {"steps": json.dumps([{"send": {"template": NAME}}]), "test-person": NAME}
    for query, form in (({"workflow": ids["workflow"]}, {}), (None, of_app)):
        yield Call("workflows_workflow_builder", (), query, form | trial | {"command": "test"})
    yield write("workflows_workflow_builder", app=app, command=f"recipe:{next(iter(RECIPES))}")
    yield write("workflows_run_retry_one", ids["failed run"])
    yield write("workflows_run_cancel_one", ids["/workflow-runs"])
    yield Call("events_rule_fields", (), of_app | {"type": NAME}, effect="user")
    event = {"type": NAME, "data": json.dumps({"user": NAME})}
    yield Call("events_rule_try_out", (ids["rule"],), None, event)

    message = {"key": "new", "m0-source": "template", "m0-template": NAME, "when": "now"}
    message |= {"m0-editor": "text", "if_late": "send", "reader": NAME, "app": app}
    for audience in ({"scope": "topic", "topic": NAME}, {"scope": "user_ids", "people": NAME}):
        for command in ("save", "review"):
            yield Call("broadcasts_broadcast_add", form=message | audience | {"do": command})
    message |= {"scope": "all_active_users", "revision": ids["revision"]}
    yield Call("broadcasts_broadcast_edit", (draft,))
    yield write("broadcasts_broadcast_edit", draft, **message)
    yield write("broadcasts_broadcast_edit", draft, **message, do="test", test_to="a@example.com")
    yield write("broadcasts_broadcast_discard", draft)
    yield write("broadcasts_broadcast_copy", sent)
    yield write("broadcasts_broadcast_retry", sent, latest_template="on")
    yield write("broadcasts_broadcast_winner", ids["tested"], variant="a")
    yield write("broadcasts_broadcast_command", sent, "recall")
    yield write("broadcasts_broadcast_command", ids["tested"], "cancel")
    yield Call("broadcasts_broadcast_people", (sent,), effect=f"{WORD}|{NAME}")
    yield Call("broadcasts_broadcast_download", (sent,), effect=NAME)

    file = SimpleUploadedFile("new.csv", b"id,name\n2,Bo\n")
    yield write("imports_import_add", app=app, kind="recipients", file=file)
    yield Call("imports_import_review", (ids["upload"],))
    yield write("imports_import_review", ids["upload"], step="import", topic=NAME)
    yield write("imports_import_command", ids["upload"], "drop")
    yield write("imports_import_command", ids["/imports"], "cancel")

    yield write("core_recipient_topics", person, topic="second")
    yield write("core_recipient_topics", person, remove=ids["topic"])
    yield write("core_recipient_topics", person, unsubscribe=ids["topic"])
    yield write("core_recipient_erase_visitor", app=app, address="visitor@example.com")
    yield Call("core_recipient_export", (person,))
    yield write("core_recipient_webhooks", person, verb="rotate", url=ids["webhook"])
    yield write("channels_account_test", ids["account"], address="a@example.com")

    yield write("core_notification_retry", notification, latest_template="on")
    yield write("core_notification_retry", notification, query={"entry": entry.pk})
    yield write("outbox_entry_repair", entry.pk, verb="retry", version=entry.version)
    yield write("outbox_deadletter_repair", query=of_app | {"reason": "rejected"}, verb="retry")
    yield Call("outbox_deadletter_export", (), of_app)


@pytest.fixture
def add_unfinished_work(app, api, fan_out):
    def add(ids):
        person = Recipient.objects.get(app=app, external_id=NAME)
        api.put(f"/recipients/{NAME}", {"attributes": {WORD: 1}}, expect=200)
        app.sections.append(app.sections[0] | {"code": WORD})
        app.save(update_fields=["sections"])
        api.post("/topics", {"code": "second"}, expect=201)
        api.post("/notifications", {"to": NAME, "workflow": NAME}, expect=202)
        failed = Run.objects.exclude(pk=ids["/workflow-runs"]).get()
        Run.objects.filter(pk=failed.pk).update(status="failed", ended_at=Now(), wake_at=None)
        sent = Broadcast.objects.get(pk=ids["/broadcasts"])
        Entry.objects.filter(notification=sent.notification).update(
            status="dead", reason="rejected"
        )
        draft = api.post("/broadcasts", NEW["/broadcasts"] | {"draft": True}).json()["id"]
        linked = CONTENT | {"html": '<a href="https://example.com/">Shop</a>'}
        variants = [{"name": name, "content": linked} for name in "ab"]
        tested = {"audience": {"scope": "all_active_users"}, "variants": variants}
        tested |= {"variant_test": {}, "channels": ["email"], "tracking": {"clicks": True}}
        file = SimpleUploadedFile(f"{WORD}.csv", b"id,name\n1,Ada\n")
        ids |= {
            "app": app.pk,
            "person": person.pk,
            "webhook": webhooks_of(person).get().pk,
            "failed run": failed.pk,
            "dead": Entry.objects.filter(notification=ids["/notifications"]).first(),
            "draft": draft,
            "revision": revision_of(Broadcast.objects.get(pk=draft)),
            "tested": fan_out(api.post("/broadcasts", tested, expect=202))["id"],
            "upload": draft_import(app, file, file.name, ImportOptions()).pk,
        }
        for model in (Topic, Workflow, Rule, Account):
            ids[model._meta.model_name] = model.objects.get(app=app, code=NAME).pk

    return add


def test_no_action_serves_another_app_or_a_viewer(
    operators, stock, add_unfinished_work, app, other_app
):
    owner, viewer, stranger = operators
    stock, faults = stock(add_unfinished_work), []
    # Made anew for each caller, since a file can be read only once.
    callers = (calls(stock.ids, each.pk) for each in (app, app, app, other_app))

    for call, viewers, strangers, disguised in zip(*callers, strict=True):

        def expect(holds, fault, call=call):
            faults.extend([] if holds else [f"{call.url} {call.form}: {fault}"])

        status, text, changed = visit(stock, owner, call.url, call.form)
        is_reached = changed if call.effect == WRITES else re.search(call.effect, text)
        expect(status < 400 and is_reached, f"not covered: its owner gets {status} {text[:300]}")
        changed = call.form and visit(stock, viewer, viewers.url, viewers.form)[2]
        expect(not changed, f"a viewer changes {changed}")

        status, text, changed = visit(stock, stranger, strangers.url, strangers.form)
        expect(status in REFUSALS or call.name.endswith("import_add"), f"a stranger gets {status}")
        expect(not changed, f"a stranger changes {changed}")
        expect(not stock.is_shown_in(text, f"{call}"), "a stranger is shown data")
        if (disguised.url, str(disguised.form)) != (call.url, str(call.form)):
            status, text, changed = visit(stock, stranger, disguised.url, disguised.form)
            is_shown = stock.is_shown_in(text, f"{call.query}{call.form}") or '"count": 1' in text
            expect(not (changed or is_shown), f"reached through one's own app: {changed or text}")

    special = {p.name for p in pages() if p.is_per_app and not p.name.endswith(USUAL)}
    assert special - {call.name for call in calls(stock.ids, app.pk)} == NOT_CALLED
    assert not faults, "\n".join(faults)
