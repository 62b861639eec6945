"""What holds for every page of the admin, whichever package it comes from."""

import re

import pytest
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import NoReverseMatch, reverse
from django_celery_beat.models import IntervalSchedule, PeriodicTask

from core.admin import base
from core.admin.base import AppScopedAdmin
from core.models import AuditRecord, Membership, Recipient
from notify.console import navigation
from notify.console.admin.installation import InstallationAdmin

BIG_TABLES = ("outbox_entry", "core_recipient", "core_notification", "inbox_message")


def admins(kind=object):
    return [each for each in admin.site._registry.values() if isinstance(each, kind)]


def urls_of(model_admin, views=("changelist", "add")):
    for view in views:
        try:
            yield reverse(f"admin:{model_admin.opts.label_lower.replace('.', '_')}_{view}")
        except NoReverseMatch:
            continue


def test_every_model_has_its_place_in_the_sidebar_and_its_rules():
    assert navigation.unplaced(admin.site._registry) == []
    assert admins() == admins(AppScopedAdmin | InstallationAdmin)


def test_no_page_shows_another_app_or_a_list_of_recipients(
    make_operator, app, make_app, make_people, make_account, make_template, send
):
    secret = make_app("top-secret")
    make_account(app=secret, code="top-secret-account")
    make_template("top-secret-template", app=secret)
    Recipient.objects.create(app=secret, external_id="top-secret-person")
    make_people(2, prefix="person-")
    send("person-0")
    manager = make_operator(app, "manager")

    opened = 0
    for url in (url for each in admins(AppScopedAdmin) for url in urls_of(each)):
        with CaptureQueriesContext(connection) as queries:
            page = manager.get(url)
        opened += page.status_code == 200
        assert page.status_code in (200, 403), url
        assert "top-secret" not in page.text, url
        assert not re.search(r"<option[^>]*>\s*person-", page.text), url
        assert not re.search(r"<script(?![^>]*(src=|json))|\son[a-z]+=", page.text), url
        for table in BIG_TABLES:
            whole_count = f'SELECT COUNT(*) AS "__count" FROM "{table}"'
            assert not [query for query in queries if whole_count in query["sql"]], url
    assert opened > 30


def test_a_viewer_gets_no_form_and_no_action(make_operator, app, rf, django_user_model):
    make_operator(app, "viewer")
    request = rf.get("/")
    request.user = django_user_model.objects.get()

    assert [each for each in admins() if each.has_add_permission(request)] == []
    assert [each for each in admins() if each.has_change_permission(request)] == []
    assert [name for each in admins() for name in each.get_actions(request)] == []


def test_an_action_skips_the_apps_that_an_editor_only_views(
    make_operator, app, other_app, make_recipient, django_user_model
):
    editor = make_operator(app, "editor")
    Membership.objects.create(user=django_user_model.objects.get(), app=other_app, role="viewer")
    own, foreign = make_recipient("own"), make_recipient("foreign", app=other_app)
    form = {"action": "delete_selected", "post": "yes", "_selected_action": [own.pk, foreign.pk]}

    editor.post("/admin/core/recipient/", form)
    refused = editor.post("/admin/preferences/topic/add/", {"app": other_app.pk, "code": "news"})

    assert list(Recipient.objects.filter(erased_at=None)) == [foreign]
    assert "app" in refused.context["adminform"].form.errors


def test_users_and_beat_are_the_operators_alone(admin_client, make_operator, app):
    manager = make_operator(app, "manager")
    urls = [url for each in admins(InstallationAdmin) for url in urls_of(each)]
    sidebar = manager.get("/admin/").text

    assert len(urls) == 10
    assert {manager.get(url).status_code for url in urls} == {403}
    assert {admin_client.get(url).status_code for url in urls} == {200}
    assert [url for url in urls if url in sidebar] == []


def test_a_new_user_can_log_in_and_no_password_is_audited(admin_client, client, app):
    password = "a long and rare phrase"
    form = {"username": "grace", "password1": password, "password2": password}
    roles = {"TOTAL_FORMS": 1, "INITIAL_FORMS": 0, "0-app": app.pk, "0-role": "editor"}
    admin_client.post(
        "/admin/auth/user/add/", form | {f"memberships-{key}": v for key, v in roles.items()}
    )
    client.post("/admin/login/", {"username": "grace", "password": password})
    change = dict.fromkeys(("new_password1", "new_password2"), password + "!")
    client.post("/admin/password_change/", {"old_password": password, **change})

    created, role, signed_in, changed = AuditRecord.objects.order_by("pk")
    assert (signed_in.actor, signed_in.action) == ("user:grace", "user.sign_in")
    assert (created.actor, created.action) == ("user:admin", "user.create")
    assert (role.app, role.after["role"]) == (app, "editor")
    assert (changed.actor, changed.after) == ("user:grace", {"password": "(hidden)"})
    assert created.after["password"] == "(hidden)"
    assert not LogEntry.objects.exists()


def test_the_operator_cannot_lock_themselves_out(admin_client, admin_user):
    path = f"/admin/auth/user/{admin_user.pk}"
    form = {"username": "admin", "memberships-TOTAL_FORMS": 0, "memberships-INITIAL_FORMS": 0}

    assert admin_client.post(f"{path}/change/", form).status_code == 302
    assert admin_client.post(f"{path}/delete/", {"post": "yes"}).status_code == 403

    admin_user.refresh_from_db()
    assert admin_user.is_superuser
    assert admin_user.is_active


def test_a_change_to_beat_is_audited(admin_client):
    every = IntervalSchedule.objects.create(every=5, period="seconds")
    task = PeriodicTask.objects.create(name="scan", task="outbox.tasks.scan", interval=every)

    form = {"action": "disable", "_selected_action": task.pk}
    admin_client.post("/admin/django_celery_beat/periodictask/", form)

    assert list(AuditRecord.objects.values_list("action", "before", "after")) == [
        ("periodictask.update", {"enabled": True}, {"enabled": False})
    ]


@pytest.mark.parametrize(
    ("path", "action"),
    [
        ("core/notification", "recall"),
        ("core/recipient", "delete_selected"),
        ("core/apikey", "delete_selected"),
        ("channels/account", "pause_accounts"),
        ("channels/suppression", "delete_selected"),
        ("outbox/entry", "cancel_entries"),
        ("preferences/topic", "delete_selected"),
        ("preferences/topicmember", "unsubscribe"),
        ("preferences/notificationtype", "delete_selected"),
        ("templates/template", "archive_selected"),
    ],
)
def test_an_action_is_audited(admin_client, api, send, ada, mailbox, make_template, path, action):
    api.put("/recipients/ada", {"topics": ["news"]})
    api.post("/suppressions", {"channel": "email", "address": "gone@example.com"})
    make_template()
    send(channels=["email"])
    rows = admin_client.get(f"/admin/{path}/").context["cl"].result_list

    form = {"action": action, "post": "yes", "confirmed": "yes", "_selected_action": rows[0].pk}
    admin_client.post(f"/admin/{path}/", form)

    assert AuditRecord.objects.filter(actor="user:admin").exists()


def test_a_capped_count_does_not_pass_for_exact(admin_client, make_people, monkeypatch):
    make_people(4)
    assert "4 in all" in admin_client.get("/admin/core/recipient/").text

    monkeypatch.setattr(base, "MAX_COUNTED_ROWS", 3)
    assert "3 or more" in admin_client.get("/admin/core/recipient/").text
