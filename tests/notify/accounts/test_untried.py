"""An account reads OK only if its present settings have worked."""

from channels.models import Account
from channels.outcomes import AccountFault


def test_new_settings_are_untried_until_a_message_goes(
    api, admin_client, smtp_server, deliver, monkeypatch
):
    def health():
        page = admin_client.get(f"/admin/channels/account/{account.pk}/change/")
        return page.context["state"], api.get("/accounts/main", expect=200)["health"]["warning"]

    def send_one():
        api.post("/notifications", {"to": {"email": "a@example.com"}, "content": {"title": "Hi"}})
        deliver()

    new = {"code": "main", "channel": "email", "provider": "smtp", "config": smtp_server.config}
    api.post("/accounts", new, expect=201)
    account = Account.objects.get(code="main")
    send_one()
    api.patch("/accounts/main", {"rank": 1, "config": smtp_server.config}, expect=200)
    assert health() == ("OK", None)

    api.patch("/accounts/main", {"config": {"from": "news@example.com"}}, expect=200)
    assert health() == ("Not tried yet", "Nothing has been tried since its settings changed.")
    send_one()
    assert health() == ("OK", None)

    monkeypatch.setattr("notify.accounts.actions.send_test", lambda *_: AccountFault("Refused"))
    api.post("/accounts/main/test", {"address": "a@example.com"}, expect=200)
    assert health() == ("The last try failed", "A test failed.")


def test_a_host_that_may_not_be_called_is_named_before_any_send(
    api, admin_client, smtp_server, configure
):
    configure(allowed_networks=[])
    new = {"code": "main", "channel": "email", "provider": "smtp", "config": smtp_server.config}
    assert "NOTIFY_ALLOWED_NETWORKS" in api.post("/accounts", new, expect=201)["health"]["warning"]
    page = admin_client.get(
        f"/admin/channels/account/{Account.objects.get(code='main').pk}/change/"
    )
    assert page.context["state"] == "Host not allowed"
    assert "Add its network to NOTIFY_ALLOWED_NETWORKS" in page.text

    configure(allowed_networks=["127.0.0.1/32"])
    assert api.get("/accounts/main", expect=200)["health"]["warning"] is None
