import json
import re

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from core.models import AuditRecord, Snapshot
from notify.templates.models import Layout, Template
from tests.fixtures.assets import image_bytes

TEMPLATES = "/admin/templates/template/"
LIBRARY = "/admin/assets/asset/library/"
LAYOUTS = "/admin/templates/layout/"


def form(title, **fields):
    return {"locales": json.dumps({"en": {"title": title}}), "sample_data": "{}"} | fields


def draft(app, title="Hi {{ name }}", channel="email", **fields):
    template = {"code": "draft", "locales": {"en": {"title": title, "html": "<p>{{ name }}</p>"}}}
    render = {"data": {"name": "A&B"}, "channel": channel}
    return {"app": app.pk, "template": template, "render": render} | fields


def ask(client, path, body):
    return client.post(f"{TEMPLATES}{path}/", body, "application/json")


@pytest.fixture
def editor(app, make_operator):
    return make_operator(app, "editor")


def test_an_editor_saves_versions_and_chooses_when_to_publish(app, editor):
    first = form("One", app=app.pk, code="welcome", publish="on", variables=["a", "b"])
    assert editor.post(f"{TEMPLATES}add/", first).status_code == 302
    template = Template.objects.get()
    assert (template.status, template.variables) == ("active", ["a", "b"])

    assert editor.post(f"{TEMPLATES}{template.pk}/change/", form("Two")).status_code == 302
    template.refresh_from_db()
    assert (template.version, template.active_version) == (2, 1)
    assert template.versions.get(version=2).created_by == "user:editor-of-shop"

    editor.post(TEMPLATES, {"action": "publish_selected", "_selected_action": template.pk})
    assert Template.objects.get().active_version == 2
    older = template.versions.get(version=1)
    versions = f"/admin/templates/templateversion/?template={template.pk}"
    editor.post(versions, {"action": "publish_selected", "_selected_action": older.pk})
    assert Template.objects.get().active_version == 1
    assert AuditRecord.objects.filter(action="template.update").count() == 3

    editor.post(f"{TEMPLATES}{template.pk}/delete/", {"post": "yes"})
    assert not Template.objects.exists()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (form("{{ name"), "Title: line 1: syntax error"),
        (form("a\0b"), "NUL"),
        (form("a", locales="{"), "valid JSON"),
        (form("a", section="nowhere"), "This app has no “nowhere”"),
        (form("a", code="welcome"), "already exists"),
    ],
)
def test_a_mistake_is_shown_and_nothing_is_saved(app, editor, make_template, fields, words):
    make_template("welcome")
    page = editor.post(f"{TEMPLATES}add/", {"app": app.pk, "code": "new"} | fields)
    assert words in page.text
    assert [(t.code, t.version) for t in Template.objects.all()] == [("welcome", 1)]


def test_a_typed_name_becomes_the_code(app, editor):
    assert editor.get(f"{TEMPLATES}add/").context["adminform"].form["code"].label == "Name"
    editor.post(f"{TEMPLATES}add/", form("Hi", app=app.pk, code="Frühlings News"))
    assert Template.objects.get().code == "fruhlings-news"


@pytest.mark.parametrize(("others", "start"), [({}, ""), ({"de": {"title": "Hallo"}}, "en: ")])
def test_a_mistake_names_its_locale_only_among_several(app, editor, others, start):
    locales = {"en": {"title": "Hi", "blocks": [{"type": "image", "url": ""}]}} | others
    given = form("", app=app.pk, code="new", default_locale="en", locales=json.dumps(locales))
    errors = editor.post(f"{TEMPLATES}add/", given).context["adminform"].form.errors
    assert errors["locales"] == [f"{start}Block 1 (Image): Choose an image."]


def test_a_viewer_previews_but_neither_saves_nor_sends(app, make_operator, make_template):
    viewer, template = make_operator(app, "viewer"), make_template()
    page = f"{TEMPLATES}{template.pk}/change/"
    assert "Hello {{ name }}" in viewer.get(page).text
    version = f"/admin/templates/templateversion/{template.versions.get().pk}/change/"
    assert "Hello {{ name }}" in viewer.get(version).text
    assert ask(viewer, "preview", draft(app)).json()["html"] == "<p>A&amp;B</p>"
    assert ask(viewer, "send-test", draft(app, to="a@example.com")).status_code == 403
    viewer.post(page, form("Changed"))
    assert Template.objects.get().version == 1


def test_an_editor_reaches_no_other_app(editor, other_app, make_template):
    make_template("theirs", app=other_app)
    assert "theirs" not in editor.get(TEMPLATES).text
    assert "theirs" not in editor.get("/admin/templates/templateversion/").text
    assert ask(editor, "preview", draft(other_app)).status_code == 403


def test_a_test_sends_the_unsaved_text(app, editor, make_account):
    make_account("mailbox", {})
    answer = ask(editor, "send-test", draft(app, to="tester@example.com")).json()
    snapshot = Snapshot.objects.get()
    assert answer == {"message": f"Accepted as notification {snapshot.notification_id}."}
    email = {"title": "Hi A&B", "body": "A&B", "html": "<p>A&amp;B</p>"}
    assert snapshot.content["overrides"] == {"email": email}


@pytest.mark.parametrize(
    ("channel", "to", "words"),
    [
        ("email", "tester@example.com", "no_account"),
        ("email", "nobody", "a recipient's id"),
        ("in_app", "tester@example.com", "inbox"),
    ],
)
def test_a_test_that_cannot_go_says_why(app, editor, channel, to, words):
    assert words in ask(editor, "send-test", draft(app, channel=channel, to=to)).json()["error"]


def test_archiving_asks_first_and_names_what_will_fail(editor, make_template, make_rule):
    chosen = {"action": "archive_selected", "_selected_action": make_template("sale").pk}
    make_rule("paid", template="sale")
    assert "rules: paid" in editor.post(TEMPLATES, chosen).text
    assert Template.objects.get().status == "active"
    assert "is archived" in editor.post(TEMPLATES, chosen | {"confirmed": "yes"}, follow=True).text
    assert Template.objects.get().status == "archived"


def test_a_preview_names_the_block_whose_value_is_missing(app, editor):
    blocks = [{"type": "divider"}, {"type": "heading", "text": "{{ order.id }}"}]
    template = {"code": "t", "locales": {"en": {"title": "T", "blocks": blocks}}}
    answer = ask(editor, "preview", draft(app, template=template)).json()
    assert answer["error"].startswith("Block 2 (Heading): `order")
    assert answer["missing"].startswith("order")


@pytest.mark.parametrize(
    "unsaved",
    [
        {"layout": {"code": "a", "html": "<p>Mine</p>{{ content }}"}},
        {"partial": {"code": "a", "source": "<p>Mine</p>"}},
        {"partial": {"code": "a", "source": "<mj-text>Mine</mj-text>"}},
    ],
)
def test_a_layout_or_partial_is_previewed_unsaved(app, other_app, editor, unsaved):
    request = {"app": app.pk, "render": {"channel": "email"}} | unsaved
    assert "Mine" in ask(editor, "source-preview", request).json()["html"]
    assert ask(editor, "source-preview", request | {"app": other_app.pk}).status_code == 403


def test_the_editors_images_are_checked_and_kept_to_the_app(app, other_app, editor, make_operator):
    def upload(client, data, to=app):
        file = SimpleUploadedFile("cat.png", data)
        return client.post(f"{LIBRARY}?app={to.pk}", {"file": file})

    url = upload(editor, image_bytes()).json()["url"]
    assert [each["url"] for each in editor.get(LIBRARY, {"app": app.pk}).json()["images"]] == [url]
    assert editor.get(LIBRARY, {"app": app.pk, "search": "dog"}).json() == {"images": []}
    assert upload(editor, b"<svg >").json()["error"].startswith("Must be a PNG")
    assert upload(editor, image_bytes(), other_app).status_code == 403
    assert editor.get(LIBRARY, {"app": other_app.pk}).status_code == 403
    assert upload(make_operator(app, "viewer"), image_bytes()).status_code == 403


def test_a_layout_is_checked_and_kept_while_in_use(app, editor, make_template):
    layout = {"app": app.pk, "code": "brand", "html": "<p>No place</p>"}
    assert "where the message goes" in editor.post(f"{LAYOUTS}add/", layout).context["errors"][0][0]
    editor.post(f"{LAYOUTS}add/", layout | {"html": "{{ content }}"})
    make_template(layout="brand")
    page = editor.post(f"{LAYOUTS}{Layout.objects.get().pk}/delete/", {"post": "yes"})
    assert "welcome" in page.text
    assert Layout.objects.exists()


def test_the_preview_and_the_test_are_the_mail_that_a_send_gives(
    app, api, editor, make_template, make_account, smtp_server, deliver, configure
):
    configure(public_url="https://notify.example.com")
    make_account("smtp", smtp_server.config)
    api.patch("/app", {"brand": {"name": "Acme", "footer": "1 Main Street"}}, expect=200)
    action = {"type": "url", "param": "https://example.com/confirm"}
    content = {
        "title": "Hi",
        "body": "**{{ brand.name }}**",
        "format": "markdown",
        "action": action,
    }
    template = {"code": "welcome", "layout": "default", "locales": {"en": content}}
    request = {"app": app.pk, "template": template, "render": {"channel": "email"}}
    make_template(**template)
    api.put("/recipients/ada", {"email": "ada@example.com"}, expect=200)

    shown = ask(editor, "preview", request).json()["html"]
    ask(editor, "send-test", request | {"to": "ada"})
    deliver()
    send = {"to": "ada", "template": "welcome", "channels": ["email"]}
    api.post("/notifications", send, expect=202)
    deliver()

    def without_link(text):
        return re.sub(re.escape(settings.NOTIFY.public_url) + r'[^\s"]*', "", text).split()

    test, real = (received.message for received in smtp_server.received)
    assert "1 Main Street" in shown
    assert action["param"] in shown
    assert without_link(shown) == without_link(real.get_body(["html"]).get_content())
    for part in ("html", "plain"):
        texts = [without_link(mail.get_body([part]).get_content()) for mail in (test, real)]
        assert texts[0] == texts[1]
