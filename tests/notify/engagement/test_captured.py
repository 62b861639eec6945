"""Captured mail has not been sent."""


def test_captured_mail_is_in_no_sent_count_or_rate(
    api, make_people, make_account, broadcast, deliver
):
    make_account()
    make_people(12)
    template = {"code": "hi", "status": "active", "locales": {"en": {"title": "Hi"}}}
    api.post("/templates", template, expect=201)
    variants = [{"name": name, "template": "hi"} for name in "ab"]
    job = broadcast(variants=variants, channels=["email"])
    api.post("/notifications", {"to": "u0", "template": "hi"}, expect=202)
    deliver()

    found = api.get(f"/broadcasts/{job['id']}/engagement", expect=200)
    assert (found["sent"], found["captured"]) == (0, 12)
    variants = api.get(f"/broadcasts/{job['id']}", expect=200)["variants"]
    assert [each["delivery_rate"] for each in variants] == [None, None]
    (own,) = api.get("/engagement/templates", expect=200)["templates"]
    assert (own["sent"], own["captured"]) == (0, 13)
