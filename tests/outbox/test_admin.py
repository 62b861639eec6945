import pytest

from outbox.models import Entry, Pause, RetryPolicy

ENTRIES, DEAD = "/admin/outbox/entry/", "/admin/outbox/deadletter/"
YES, ALL = {"confirmed": "yes"}, {"select_across": "1"}


@pytest.fixture
def editor(app, make_operator):
    return make_operator(app, "editor")


def shown(client, **query):
    return [entry.pk for entry in client.get(ENTRIES, query).context["cl"].result_list]


def statuses():
    return list(Entry.objects.order_by("pk").values_list("status", flat=True))


def test_the_list_pages_filters_and_searches(editor, plant_entries, plant_entry, make_recipient):
    sent = [entry.pk for entry in plant_entries(55, status="sent")]
    dead = plant_entry(status="dead", last_error="<b>No</b>", recipient=make_recipient("org/7"))
    assert shown(editor) + shown(editor, p=2) == [dead.pk, *reversed(sent)]
    for query in ({"status": "dead"}, {"last_error_like": "no"}, {"q": "org/7"}):
        assert shown(editor, **query) == [dead.pk]
    assert shown(editor, q=dead.idempotency_key) == [dead.pk]
    assert shown(editor, account="nobody") == []
    for page in (ENTRIES, f"{ENTRIES}{dead.pk}/change/", DEAD):
        assert "&lt;b&gt;No" in editor.get(page).text
    for query in ({"status": "lost"}, {"q": "a\x00"}, {"type": "\x00"}, {"p": 9}, {"o": "1"}):
        assert editor.get(ENTRIES, query, follow=True).status_code == 200


def test_actions_take_the_ticked_rows_or_all_that_match(editor, plant_entries):
    first, *_ = plant_entries(3, status="dead")
    plant_entries(1, status="failed")
    ticked = {"action": "retry_entries", "_selected_action": first.pk}
    assert "Entries in shop: 3." in editor.post(f"{ENTRIES}?status=dead", ticked | ALL).text
    assert statuses() == ["dead", "dead", "dead", "failed"]
    ticked |= YES
    assert "Retried: 1." in editor.post(ENTRIES, ticked, follow=True).text
    assert statuses() == ["pending", "dead", "dead", "failed"]
    editor.post(f"{ENTRIES}?status=dead", ticked | ALL)
    assert statuses() == ["pending", "pending", "pending", "failed"]


def test_a_button_obeys_the_version_that_the_operator_saw(editor, plant_entry):
    url = f"{ENTRIES}{plant_entry().pk}/repair/"
    cancel = {"verb": "cancel", "version": 1}
    assert "Cancel this entry?" in editor.post(url, cancel).text
    assert "has changed" in editor.post(url, cancel | YES | {"version": 5}, follow=True).text
    assert statuses() == ["pending"]
    assert "is cancelled." in editor.post(url, cancel | YES, follow=True).text
    assert statuses() == ["cancelled"]


def test_dead_letters_are_handled_by_cause(editor, plant_entries):
    for name in ("ada", "bob"):
        plant_entries(2, status="dead", reason="rejected", last_error=f"550 {name}@example.com")
    plant_entries(1, status="dead", reason="rejected")
    big, small = editor.get(DEAD).context["groups"]
    assert (big["count"], big["error"], small["count"]) == (4, "550 …", 1)

    export = editor.get(f"{DEAD}export/?{big['query']}")
    assert b"".join(export.streaming_content).count(b"550 ") == 4
    asked = editor.post(f"{DEAD}repair/?{big['query']}", {"verb": "delete"})
    assert "Entries in shop: 4." in asked.text
    editor.post(f"{DEAD}repair/?{small['query']}", {"verb": "delete"} | YES)
    editor.post(f"{DEAD}repair/?{big['query']}", {"verb": "retry"} | YES)
    assert statuses() == ["pending"] * 4 + ["dead"]
    assert editor.get(DEAD).context["groups"] == []


def test_viewers_change_nothing_and_strangers_see_nothing(
    app, other_app, make_operator, plant_entry
):
    dead = plant_entry(status="dead", reason="rejected")
    viewer, stranger = make_operator(app, "viewer"), make_operator(other_app, "manager")
    group = f"?app={app.pk}&reason=rejected"
    for client in (viewer, stranger):
        client.post(f"{ENTRIES}{dead.pk}/repair/", {"verb": "retry"} | YES)
        client.post(f"{DEAD}repair/{group}", {"verb": "retry"} | YES)
        everything = {"action": "retry_entries", "_selected_action": dead.pk, "select_across": "1"}
        client.post(ENTRIES + group, everything | YES)
    assert statuses() == ["dead"]
    assert (shown(viewer), shown(stranger, app=app.pk)) == ([dead.pk], [])
    assert stranger.get(DEAD + group).context["groups"] == []
    assert stranger.get(f"{DEAD}export/{group}").status_code == 403


def test_pausing_and_resuming(app, other_app, admin_client, make_account):
    url, account = "/admin/outbox/pause/", make_account()
    admin_client.post(f"{url}add/", {"app": other_app.pk, "account": account.pk})
    assert not Pause.objects.exists()
    admin_client.post(f"{url}add/", {"app": app.pk, "account": account.pk, "channel": "email"})
    for _ in range(2):
        admin_client.post(f"{url}add/", {"app": app.pk})
    whole = Pause.objects.get(account=None)
    assert admin_client.get(f"{url}{whole.pk}/change/").status_code == 200
    resume = {"action": "resume_delivery", "_selected_action": whole.pk}
    assert "waiting entries go out" in admin_client.post(url, resume).text
    admin_client.post(url, resume | YES)
    assert list(Pause.objects.values_list("channel", "account")) == [("", account.pk)]


def test_the_policy_form_checks_as_the_api_does(app, api, admin_client):
    url = "/admin/outbox/retrypolicy/add/"
    form = api.get("/outbox/retry-policy", expect=200) | {"app": app.pk, "updated_at": ""}
    form |= {"retry_backoff_schedule": "5, 10", "urgent_backoff_schedule": "1"}
    assert "longer than" in admin_client.post(url, form | {"lease_seconds": 5}).text
    admin_client.post(url, form)
    assert RetryPolicy.objects.get().retry_backoff_schedule == [5, 10]
