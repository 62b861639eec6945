"""What surrounds every page: the time zone, error pages, and the settings' own pages."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from core.auth.keys import issue_key
from core.models import ApiKey, App

NOON = datetime(2020, 7, 1, 12, tzinfo=UTC)


@pytest.fixture
def expired_key(app):
    key, _secret = issue_key(app, "old")
    ApiKey.objects.filter(pk=key.pk).update(expires_at=NOON)
    return key


def test_403_and_404_say_what_to_do_inside_the_frame(app, make_operator, client):
    viewer = make_operator(app, "viewer")

    refused, missing = viewer.get("/admin/auth/user/"), viewer.get("/admin/nowhere/")
    strangers = client.get("/nowhere")

    assert [page.status_code for page in (refused, missing, strangers)] == [403, 404, 404]
    assert "Your role does not allow this" in refused.text
    assert "nav-sidebar" in refused.text and "nav-sidebar" in missing.text
    assert "There is no page" in strangers.text and "/admin/" not in strangers.text


def test_an_unknown_zone_is_passed_over(app, make_operator, expired_key):
    manager = make_operator(app, "manager")
    manager.cookies.load({"chosen_zone": "../etc", "browser_zone": "Asia/Tokyo"})

    assert "2020-07-01 21:00:00 JST" in manager.get("/admin/core/apikey/").text


def test_the_audit_log_shows_an_accounts_changed_settings_and_no_secret(api):
    config = {"host": "a.example.com", "from": "me@example.com", "username": "me"}
    account = {"code": "mail", "channel": "email", "provider": "smtp"}
    api.post("/accounts", account | {"config": config | {"password": "hush"}}, expect=201)
    api.patch("/accounts/mail", {"config": {"host": "b.example.com", "password": "new"}})

    changed = api.get("/audit", expect=200)["items"][0]

    assert changed["before"] == {"config": {"host": "a.example.com", "password": "(hidden)"}}
    assert changed["after"] == {"config": {"host": "b.example.com", "password": "(hidden)"}}


def test_saving_an_app_untouched_changes_nothing(api, app, admin_client):
    sections = [{"code": "news", "titles": {"de": "Neues"}}, {"code": "chat", "source": "im"}]
    settings = {"sections": sections, "retention": {"entries_days": None, "inbox_days": 7}}
    before = api.patch("/app", settings | {"tencent_im": {"sdk_app_id": 1, "secret_key": "hush"}})
    path = f"/admin/core/app/{app.pk}/change/"
    page = admin_client.get(path)
    shown = {f.name: f.value() for f in page.context["adminform"].form if f.value() is not None}

    assert admin_client.post(path, shown).status_code == 302
    assert api.get("/app", expect=200) == before.json()
    assert "hush" not in page.text
    admin_client.post(path, shown | {"im_expire_seconds": 60})
    assert App.objects.get().tencent_im["secret_key"] == "hush"


@pytest.mark.extra
@pytest.mark.django_db(transaction=True)
def test_times_follow_the_browser_until_she_chooses(open_console, expired_key):
    page = open_console("core/apikey/", role="manager", timezone_id="Europe/Berlin")
    row = page.get_by_role("row").filter(has_text="old")
    expect(row).to_contain_text("2020-07-01 14:00:00 CEST")
    expect(row).to_contain_text("Expired")

    page.get_by_role("button", name="manager-of-").press("Enter")
    page.get_by_role("link", name="Time zone: Europe/Berlin").press("Enter")
    page.get_by_label("Show times in").select_option("America/New_York")
    page.get_by_role("button", name="Save").click()
    page.goto("core/apikey/")
    expect(row).to_contain_text("2020-07-01 08:00:00 EDT")


@pytest.mark.extra
@pytest.mark.django_db(transaction=True)
def test_an_app_is_added_with_a_name_alone(open_console, django_user_model):
    page = open_console("")
    django_user_model.objects.update(is_superuser=True)
    page.goto("core/app/add/")
    page.locator("#id_name").fill("My Blog")
    page.get_by_role("button", name="Save", exact=True).click()

    expect(page.get_by_text("Copy this API key now")).to_be_visible()
    made, usual = App.objects.get(code="my-blog"), App()
    for name in ("sections", "actions", "default_channels", "layout", "retention", "timezone"):
        assert getattr(made, name) == getattr(usual, name)
