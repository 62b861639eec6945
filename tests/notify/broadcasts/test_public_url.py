"""No worker runs here, so the accounts' hosts are never called."""

import pytest

from notify.broadcasts.models import Broadcast

SMTP = {"host": "mail.example.com", "from": "shop@example.com"}
CAUSE = "NOTIFY_PUBLIC_URL"


@pytest.fixture
def relay(make_account):
    return make_account("smtp", SMTP)


@pytest.mark.parametrize("dry_run", [False, True])
def test_an_email_broadcast_is_refused_with_the_cause(relay, start_broadcast, dry_run):
    refused = start_broadcast(channels=["email"], dry_run=dry_run, expect=400)

    assert CAUSE in refused["details"]["channels"][0]
    assert not Broadcast.objects.exists()


def test_an_edit_cannot_add_email(api, relay, start_broadcast):
    job = start_broadcast(send_at="2099-01-01T00:00:00Z")

    assert CAUSE in str(api.patch(f"/broadcasts/{job['id']}", {"channels": ["email"]}, expect=400))


@pytest.mark.parametrize(
    "given", [{"public_url": "https://notify.example.com"}, {"delivery": "capture"}]
)
def test_a_public_url_or_capture_lets_it_start(relay, start_broadcast, configure, given):
    configure(**given)

    assert start_broadcast(channels=["email"])["status"] == "running"


def test_mandatory_mail_needs_no_link(relay, start_broadcast):
    assert start_broadcast(channels=["email"], mandatory=True)["status"] == "running"


def test_every_account_that_may_carry_it_must_be_on_loopback(make_account, start_broadcast):
    make_account("smtp", SMTP | {"host": "localhost"}, code="local", rank=1)
    start_broadcast(channels=["email"])

    make_account("smtp", SMTP, code="spare", rank=2)
    assert "'spare'" in start_broadcast(channels=["email"], expect=400)["details"]["channels"][0]
    start_broadcast(channels=["email"], account={"email": "local"})


def test_a_workflow_is_refused_when_a_step_may_mail(api, relay, make_workflow):
    make_workflow({"send": {"template": "note", "channels": ["in_app", "email"]}})
    make_workflow({"send": {"template": "note", "channels": ["in_app"]}}, code="quiet")
    body = {"audience": {"scope": "all_active_users"}, "workflow": "flow"}

    assert CAUSE in str(api.post("/broadcasts", body, expect=400))
    api.post("/broadcasts", body | {"channels": ["in_app"]}, expect=202)
    api.post("/broadcasts", body | {"workflow": "quiet"}, expect=202)


def test_a_rule_fails_with_the_cause(relay, make_template, make_rule, publish):
    make_template("paid", {"title": "Paid"}, channels=["email"])
    make_rule(audience={"scope": "all_active_users"})

    assert CAUSE in str(publish())
    assert not Broadcast.objects.exists()


def test_the_admin_shows_the_cause(relay, compose):
    problems = compose().problems(scope="all_active_users", title="Sale", channels=["email"])

    assert CAUSE in problems["channels"]
