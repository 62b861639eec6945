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
