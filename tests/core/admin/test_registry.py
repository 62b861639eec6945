"""What holds for each form, list and deletion of the console: none is written for a programmer."""

import re
from pathlib import Path

import pytest
from django import forms
from django.apps import apps
from django.contrib import admin
from django.db import models
from django.urls import NoReverseMatch, reverse
from django.utils.html import strip_tags

from core.admin.base import AppScopedAdmin
from core.admin.widgets.elements import Element
from core.admin.wording import plain_problem
from notify.accounts.presenters import providers
from notify.preferences.models import Topic
from outbox.models import Circuit

ROOT = Path(__file__).parents[3]
FOR_PROGRAMMERS = re.compile(
    r"should match pattern|\^\[|\w object \(\w+\)|Input should|\w\.\d+[.:]\w"
)


def urls(view):
    for each in admin.site._registry.values():
        if isinstance(each, AppScopedAdmin):
            try:
                yield reverse(f"admin:{each.opts.app_label}_{each.opts.model_name}_{view}")
            except NoReverseMatch:
                continue


@pytest.fixture
def manager(app, make_operator):
    return make_operator(app, "manager")


@pytest.fixture
def form_pages(app, admin_client):
    """The address and form of each page that adds something, and of the app's own page."""
    accounts = reverse("admin:channels_account_add")
    addresses = [*urls("add"), *(f"{accounts}?provider={each.code}" for each in providers())]
    addresses.append(reverse("admin:core_app_change", args=[app.pk]))
    found = {}
    for url in addresses:
        context = admin_client.get(url).context or {}
        if "adminform" in context:
            found[url] = context["adminform"].form
        elif "form" in context:
            found[url] = context["form"]
    assert len(found) > 25
    return found


def is_json_box(field):
    is_typed = isinstance(field.widget, forms.Textarea | forms.TextInput)
    return is_typed and isinstance(field, forms.JSONField)


def test_no_form_has_a_box_for_json(form_pages):
    boxes = [
        (url, field.name)
        for url, form in form_pages.items()
        for field in form.visible_fields()
        if is_json_box(field.field) or re.search(r'[{\[]("|&quot;)', str(field.help_text))
    ]

    assert boxes == []


def test_no_refusal_shows_a_pattern_or_a_path(app, admin_client, form_pages):
    shown = {}
    for url, form in form_pages.items():
        typed = {
            name: "not ^ valid"
            for name, field in form.fields.items()
            if type(field) is forms.CharField or name == "code"
            if not isinstance(field.widget, Element) and not field.widget.is_hidden
        }
        usual = {field.name: field.value() for field in form if field.value() is not None}
        page = admin_client.post(url, usual | typed | {"app": app.pk})
        assert page.status_code in (200, 302, 400), url
        if found := FOR_PROGRAMMERS.findall(strip_tags(page.text.split('id="content"')[-1])):
            shown[url] = found

    assert shown == {}


def test_no_pattern_of_the_source_is_shown():
    sources = (
        path for name in ("core", "notify", "channels") for path in (ROOT / name).rglob("*.py")
    )
    patterns = {
        p for path in sources for p in re.findall(r'pattern=r"(.+?)"[,)]', path.read_text())
    }

    words = {plain_problem(f"String should match pattern '{each}'") for each in patterns}

    assert len(patterns) > 15
    assert [each for each in words if re.search(r"[\^$\[\\]", each)] == []


def test_every_model_that_a_page_can_name_has_a_name():
    registry = admin.site._registry
    listed = {*registry, *(inline.model for each in registry.values() for inline in each.inlines)}
    linked = {
        field.related_model
        for model, page in registry.items()
        for field in model._meta.fields
        if field.is_relation and repr(field.name) in str([page.fieldsets, page.fields])
    }
    protecting = {
        model
        for model in apps.get_models()
        for field in model._meta.fields
        if field.is_relation and field.remote_field.on_delete in (models.PROTECT, models.RESTRICT)
    }

    shown = listed | linked | protecting
    assert [model for model in shown if model.__str__ is models.Model.__str__] == []


def test_a_deletion_names_no_internal_row(manager, make_account):
    account = make_account()
    Circuit.objects.get_or_create(account=account)
    selected = {"action": "delete_selected", "_selected_action": [account.pk]}

    one = manager.get(f"/admin/channels/account/{account.pk}/delete/")
    some = manager.post("/admin/channels/account/", selected)

    for page in (one, some):
        assert f"<h2>Delete “{account}”?</h2>" in page.text
        assert "This cannot be undone." in page.text
        assert (
            "circuit" not in page.text.partition("This deletes:")[2].partition("</ul>")[0].lower()
        )
    assert f'name="_selected_action" value="{account.pk}"' in some.text


def test_a_deletion_shows_its_warnings(app, manager, monkeypatch):
    topics = [Topic.objects.create(app=app, code=code) for code in "ab"]
    warn = lambda request, rows: [f"{row.code} is <needed>" for row in rows]  # noqa: E731
    monkeypatch.setattr(admin.site._registry[Topic], "deletion_warnings", warn)
    selected = {"action": "delete_selected", "_selected_action": [each.pk for each in topics]}

    page = manager.post("/admin/preferences/topic/", selected).text

    assert "<h2>Delete 2 topics?</h2>" in page
    assert "b is &lt;needed&gt;" in page


def test_an_empty_search_or_filter_says_that_nothing_matches(app, manager):
    pages = {url: manager.get(url, {"q": "zzz"}).text for url in urls("changelist")}
    topics = "/admin/preferences/topic/"

    assert [url for url, page in pages.items() if "Nothing here yet" in page] == []
    assert "Nothing matches “zzz”" in pages[topics]
    assert "Nothing matches" in manager.get(topics, {"app": app.pk}).text
    assert "Nothing here yet" in manager.get(topics, {"o": "1"}).text
