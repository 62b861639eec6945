"""Sign-ups of a person who changes their address, or is erased."""

import json

ADA = "ada@example.com"


def test_what_a_former_address_left_is_exported_and_erased(api, ask, visitor):
    api.put("/recipients/ada", {"email": ADA}, expect=200)
    link = ask()
    api.post("/suppressions", {"channel": "email", "address": ADA}, expect=201)
    api.put("/recipients/ada", {"email": "new@example.com"}, expect=200)

    def export():
        whole = json.loads(b"".join(api.get("/recipients/ada/export").streaming_content))
        return [*whole["pending_signups"], *whole["suppressions"]]

    assert [row.get("email") or row["address"] for row in export()] == [ADA, ADA]
    api.put("/recipients/bob", {"email": ADA}, expect=200)
    assert export() == []
    api.put("/recipients/bob", {"email": "bob@example.com"}, expect=200)

    api.delete("/recipients/ada", expect=204)
    assert visitor.post(link).status_code == 404


def test_one_who_stopped_all_and_was_erased_gets_only_what_she_signs_up_for(
    api, ask, visitor, open_page, mails, broadcast
):
    api.put("/recipients/ada", {"email": ADA, "topics": ["news", "offers"]}, expect=200)
    open_page("ada", type="general").press("stop_all")
    api.delete("/recipients/ada", expect=204)

    visitor.post(ask())
    api.post("/topics/offers/subscribers", {"recipients": [ADA]}, expect=200)
    for topic in ("news", "offers"):
        broadcast({"scope": "topic", "topic": topic}, content={"title": topic}, channels=["email"])

    assert [mail["Subject"] for mail in mails()[1:]] == ["news"]
