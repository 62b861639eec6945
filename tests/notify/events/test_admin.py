import pytest

from notify.events.models import Event, Rule, Source, Subscription, TopicGrant
from outbox.models import Entry


def errors(response):
    return dict(response.context["adminform"].form.errors)


def test_only_the_installations_operator_grants_topics(app, make_operator, admin_client):
    manager = make_operator(app, "manager")
    form = {"app": app.pk, "code": "bus", "kafka_topics": ["a.*", "b"], "start": "latest"}

    assert "not granted" in str(errors(manager.post("/admin/events/source/add/", form)))
    grant = {"app": app.pk, "pattern": "*"}
    assert manager.post("/admin/events/topicgrant/add/", grant).status_code == 403
    assert admin_client.post("/admin/events/source/add/", form).status_code == 302

    assert sorted(map(str, TopicGrant.objects.all())) == ["a.*", "b"]
    assert Source.objects.get().kafka_topics == ["a.*", "b"]
    narrower = form | {"code": "part", "kafka_topics": "a.one"}
    assert manager.post("/admin/events/source/add/", narrower).status_code == 302


def test_a_subscription_shows_a_new_secret_once(app, make_operator):
    manager = make_operator(app, "manager")
    form = {"app": app.pk, "code": "hook", "events": ["event.dead"], "url": "https://example.com"}

    created = manager.post("/admin/events/subscription/add/", form, follow=True)

    subscription = Subscription.objects.get()
    secret, page = (
        subscription.account.config["secret"],
        f"/admin/events/subscription/{subscription.pk}",
    )
    assert secret in created.text
    manager.post(f"{page}/change/", form | {"url": "https://example.com/new"})
    assert Subscription.objects.get().account.config == {
        "url": "https://example.com/new",
        "secret": secret,
    }
    assert secret not in manager.get(f"{page}/change/").text
    manager.post(f"{page}/delete/", {"post": "yes"})
    assert not type(subscription.account).objects.exists()


def test_an_event_is_replayed(app, ada, make_rule, make_template, publish, make_operator, titles):
    make_rule()
    publish(user="ada")
    make_template("paid", {"title": "Paid"})
    action = {"action": "replay_events", "_selected_action": Event.objects.get().pk}

    make_operator(app, "viewer").post("/admin/events/event/", action)
    editor = make_operator(app, "editor")
    assert "Replay 1 event?" in editor.post("/admin/events/event/", action).text
    assert titles() == []
    page = editor.post("/admin/events/event/", action | {"confirmed": "yes"}, follow=True)
    assert "After the replay: Processed 1." in page.text
    assert titles() == ["Paid"]


@pytest.mark.parametrize("model", [Event, Rule, Source, Subscription, TopicGrant])
def test_pages_show_an_app_only_its_own(
    api, app, other_app, make_operator, make_rule, publish, subscribe, model
):
    TopicGrant.objects.create(app=app, pattern="mine")
    api.post("/sources", {"code": "mine", "kafka_topics": ["mine"]}, expect=201)
    make_rule("mine")
    subscribe("notification.read", code="mine")
    publish(id="mine", note="<script>x</script>")
    publish(id="mine", expect=409)
    pages = f"/admin/events/{model._meta.model_name}/"
    page = f"{pages}{model.objects.get().pk}/change/"
    viewer, stranger = make_operator(app, "viewer"), make_operator(other_app, "manager")

    assert ">mine<" in viewer.get(pages).text
    assert "mine" in viewer.get(page).text
    assert "<script>x" not in viewer.get(page).text
    assert ">mine<" not in stranger.get(pages).text
    assert stranger.get(page).status_code == 302


def test_waiting_events_are_shown_in_the_outbox(app, ada, send, subscribe, make_operator):
    subscribe("notification.sent")
    send(channels=["in_app"])
    viewer, entry = make_operator(app, "viewer"), Entry.objects.get()
    query = {"app": app.pk, "kind": "event", "account": "subscription:hook"}

    assert list(viewer.get("/admin/outbox/entry/", query).context["cl"].result_list) == [entry]
    assert "notification.sent" in viewer.get(f"/admin/outbox/entry/{entry.pk}/change/").text


def test_a_subscriptions_url_reads_back_as_its_origin(app, api, make_operator):
    origin, url = "https://example.com", "https://me:hunter2@example.com/hunter2?key=hunter2"
    body = {"code": "hook", "events": ["event.dead"], "url": url}
    assert api.post("/subscriptions", body, expect=201)["url"] == origin
    manager, listing = make_operator(app, "manager"), "/admin/events/subscription/"
    page = f"{listing}{Subscription.objects.get().pk}/change/"
    for answer in (manager.get(listing), manager.get(page), make_operator(app, "viewer").get(page)):
        assert origin in answer.text and "hunter2" not in answer.text

    api.patch("/subscriptions/hook", {"url": origin}, expect=200)
    manager.post(page, {"events": ["notification.read"], "url": origin})

    stored = Subscription.objects.get()
    assert (stored.url, stored.events) == (url, ["notification.read"])
    assert "hunter2" not in str(api.get("/audit", expect=200))
