import pytest

from channels.accounts.registry import provider_class, provider_names
from channels.models import Account
from notify.bounces.models import BounceMailbox
from tests.fixtures.receivers import Answer

URL = "/admin/channels/account/"
SMTP = {
    "code": "main",
    "channel": "email",
    "enabled": "on",
    "config_security": "starttls",
    "config_host": "mail.example.com",
    "config_from": "a@example.com",
    "config_username": "me",
    "config_password": "hunter2-hunter2",
}


@pytest.fixture
def manager(app, make_operator):
    return make_operator(app, "manager")


def test_every_provider_has_a_form_with_all_its_settings(admin_client):
    choices = admin_client.get(f"{URL}add/").text
    for name in provider_names():
        assert f"provider={name}&" in choices
        form = admin_client.get(f"{URL}add/", {"provider": name}).context["adminform"].form
        settings = provider_class(name).config_class.model_json_schema()["properties"]
        assert {f"config_{setting}" for setting in settings} <= set(form.fields)


def test_a_secret_is_never_shown_and_stays_until_it_is_removed(app, manager, make_operator):
    manager.post(f"{URL}add/?provider=smtp", SMTP | {"app": app.pk})
    page = f"{URL}{Account.objects.get().pk}/change/"
    for client in (manager, make_operator(app, "viewer")):
        text = client.get(page).text
        assert "mail.example.com" in text and "hunter2" not in text

    edit = SMTP | {"config_password": "", "config_port": 2525, "rate_count": 5}
    manager.post(page, edit | {"rate_per_seconds": 1})
    account = Account.objects.get()
    assert (account.config["password"], account.config["port"]) == ("hunter2-hunter2", 2525)
    assert account.rate_limit == {"count": 5, "per_seconds": 1}

    manager.post(page, edit | {"rate_count": "", "forget": "password", "config_username": ""})
    assert not {"username", "password"} & set(Account.objects.get().config)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"config_host": "not a host"}, "config_host"),
        ({"rate_count": 5}, "rate_per_seconds"),
        ({"code": ""}, "code"),
        ({"code": "taken"}, "__all__"),
    ],
)
def test_a_problem_shows_beside_its_field(app, manager, make_account, change, field):
    make_account(code="taken")
    response = manager.post(f"{URL}add/?provider=smtp", SMTP | {"app": app.pk} | change)
    assert field in response.context["adminform"].form.errors
    assert Account.objects.count() == 1


def test_only_the_installations_operator_sets_up_an_unguarded_provider(
    app, manager, admin_client, configure
):
    configure(unguarded_providers=["apprise"])
    form = {"app": app.pk, "code": "a", "channel": "chat", "config_url": "json://127.0.0.1:9/"}
    assert "only the installation" in manager.post(f"{URL}add/?provider=apprise", form).text
    admin_client.post(f"{URL}add/?provider=apprise", form)
    assert "config_url" not in manager.get(f"{URL}{Account.objects.get().pk}/change/").text


def test_sending_a_test(app, manager, make_operator, make_account, receiver):
    url = f"{URL}{make_account('webhook', {'url': receiver.url}).pk}/test/"
    assert make_operator(app, "editor").post(url).status_code == 404
    assert "accepted the test" in manager.post(url, follow=True).text
    receiver.script(Answer(503))
    assert "The test failed" in manager.post(url, follow=True).text
    assert len(receiver.received) == 2


def test_an_account_is_paused_from_the_list_and_kept_while_entries_wait(
    manager, make_account, plant_entry
):
    account = make_account()
    plant_entry()
    paused = {"action": "pause_accounts", "_selected_action": account.pk}
    assert "Paused" in manager.post(URL, paused, follow=True).text
    assert "still wait" in manager.post(f"{URL}{account.pk}/delete/", {"post": "yes"}).text
    assert Account.objects.exists()


def test_a_failing_bounce_mailbox_shows(app, mailbox, ada, send, make_operator):
    BounceMailbox.objects.create(account=mailbox, error="Login refused")
    send()
    viewer = make_operator(app, "viewer")
    for path in (f"/admin/channels/account/{mailbox.pk}/change/", "/admin/"):
        page = viewer.get(path).text
        assert "bounce mailbox cannot be read" in page and "Login refused" in page


def test_resuming_says_which_accounts_are_still_held(api, mailbox, admin_client):
    def do(action):
        form = {"action": action, "_selected_action": mailbox.pk}
        return admin_client.post("/admin/channels/account/", form, follow=True).text

    assert f"Paused: {mailbox.code}." in do("pause_accounts")
    assert f"Resumed: {mailbox.code}." in do("resume_accounts")
    api.post("/outbox/pause", {}, expect=200)
    assert f"Still paused: {mailbox.code}." in do("resume_accounts")


def test_limits_are_typed_as_numbers_and_the_reserve_survives(api, mailbox, admin_client):
    warm_up = {"daily_caps": [5, 10], "reserve_percent": 50}
    api.patch(f"/accounts/{mailbox.code}", {"warm_up": warm_up}, expect=200)
    path = f"/admin/channels/account/{mailbox.pk}/change/"
    shown = admin_client.get(path).context["adminform"].form
    form = {field.name: field.value() for field in shown if field.value()}
    assert form["warm_up"] == "5 10"

    refused = admin_client.post(path, form | {"warm_up": "1,000", "domain_limits": "a.test 5"})
    assert list(refused.context["adminform"].form.errors) == ["warm_up", "domain_limits"]
    admin_client.post(path, form | {"warm_up": "5, 20", "domain_limits": "a.test: 100 / 60"})
    mailbox.refresh_from_db()
    assert mailbox.warm_up == warm_up | {"daily_caps": [5, 20]}
    assert mailbox.domain_limits == {"a.test": {"count": 100, "per_seconds": 60}}
