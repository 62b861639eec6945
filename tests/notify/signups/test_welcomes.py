from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command

from notify.manifests.apply import ManifestError, apply
from notify.preferences.models import Topic
from notify.signups.growth import growth_of
from notify.workflows.models import Workflow

STEPS = [
    {"send": {"template": "note", "channels": ["email"]}},
    {"delay": {"seconds": 600}},
    {"send": {"template": "note", "channels": ["email"]}},
]


@pytest.fixture
def welcome(api, news, make_workflow):
    make_workflow(*STEPS)
    api.patch("/topics/news", {"welcome_workflow": "flow", "public": True}, expect=200)


def test_it_starts_once_and_its_unsubscribe_link_stops_it(
    api, welcome, ask, visitor, advance, mails, runs
):
    visitor.post(ask())
    visitor.post(ask("bob@example.com"))
    advance()
    (first,) = [mail for mail in mails()[2:] if mail["To"] == "ada@example.com"]

    visitor.post(
        urlsplit(first["List-Unsubscribe"].strip(" <>")).path, {"List-Unsubscribe": "One-Click"}
    )
    assert api.get("/recipients/ada@example.com", expect=200)["topics"] == []
    visitor.post(ask())
    advance(601)

    assert [run["status"] for run in runs()] == ["cancelled", "completed"]
    assert [mail["To"] for mail in mails()[5:]] == ["bob@example.com"]


@pytest.mark.parametrize("end", ["removal", "stop all", "deleting the topic"])
def test_joining_in_person_starts_it(end, api, welcome, ada, as_recipient, runs, open_page):
    as_recipient("ada").put("/preferences", {"topics": {"news": True}}, expect=200)
    assert [run["status"] for run in runs()] == ["waiting"]
    if end == "removal":
        api.delete("/topics/news/subscribers", {"recipients": ["ada"]}, expect=204)
    elif end == "stop all":
        open_page("ada", type="general").press("stop_all")
    else:
        api.delete("/topics/news", expect=204)
    assert [run["status"] for run in runs()] == ["cancelled"]


def test_the_app_and_imports_start_none_unless_asked(api, app, welcome, ada, runs, tmp_path):
    api.post("/topics/news/subscribers", {"recipients": ["ada"]}, expect=200)
    file = tmp_path / "list.csv"
    file.write_text("email\nbob@example.com\n")
    call_command("import", file, app=app.code, topic="news")
    assert runs() == []
    file.write_text("email\nbob@example.com\ncy@example.com\n")
    call_command("import", file, app=app.code, topic="news", welcome=True)
    assert [run["recipient"] for run in runs()] == ["cy@example.com"]


def test_a_topics_workflow_cannot_be_deleted(api, welcome, admin_client):
    assert "is used by topics: news" in str(api.delete("/workflows/flow", expect=409))
    path = f"/admin/workflows/workflow/{Workflow.objects.get().pk}/delete/"
    link = f'href="/admin/preferences/topic/{Topic.objects.get().pk}/change/"'
    assert link in admin_client.post(path, {"post": "yes"}).text
    api.patch("/topics/news", {"welcome_workflow": None}, expect=200)
    api.delete("/workflows/flow", expect=204)


def test_a_missing_workflow_keeps_nobody_out(api, welcome, ask, visitor, caplog):
    Workflow.objects.get().delete()
    assert "You are subscribed" in visitor.post(ask()).text
    assert "No active workflow" in caplog.text
    api.patch("/topics/news", {"welcome_workflow": "flow"}, expect=400)
    assert (
        api.patch("/topics/news", {"welcome_workflow": None}, expect=200)["welcome_workflow"]
        is None
    )


def test_a_manifest_may_bring_the_topic_with_its_workflow(app, make_workflow):
    topics = [{"code": "news", "signup": True, "welcome_workflow": "hello"}]
    with pytest.raises(ManifestError, match="topics/news: welcome_workflow"):
        apply(app, {"topics": topics}, {})
    changes = apply(app, {"topics": topics, "workflows": [{"code": "hello", "steps": STEPS}]}, {})
    assert changes[0].after.shown == topics[0]


def test_the_console_charts_who_joined_and_left(api, ada, ask, visitor, admin_client):
    visitor.post(ask("bob@example.com"))
    for _ in range(2):
        api.post("/topics/news/subscribers", {"recipients": ["ada"]}, expect=200)
    api.delete("/topics/news/subscribers", {"recipients": ["ada"]}, expect=204)
    topic = Topic.objects.get()

    for period in ("month", "year"):
        today = growth_of(topic, period).bars[-1]
        assert (today.joined, today.gone) == (2, 1)
    text = admin_client.get(f"/admin/preferences/topic/{topic.pk}/change/").text
    assert "Joined: 2" in text
    assert f"action=&quot;{topic.signup_url}&quot;" in text


def test_the_console_checks_and_saves_the_welcome(app, news, make_workflow, admin_client):
    path = f"/admin/preferences/topic/{Topic.objects.get().pk}/change/"
    form = {"app": app.pk, "kind": "list", "signup": "on", "welcome_workflow": "flow"}
    assert "This app has no “flow”" in admin_client.post(path, form).text
    make_workflow(*STEPS)
    assert admin_client.post(path, form).status_code == 302
    assert Topic.objects.get().welcome_workflow == "flow"


def test_the_manifest_of_the_how_to_applies(app, tmp_path):
    page = (Path(__file__).parents[3] / "docs/how-to/newsletter.md").read_text()
    file = tmp_path / "newsletter.yaml"
    file.write_text(page.split("```yaml")[1].split("```")[0])
    call_command("apply", file, app=app.code)
    assert Topic.objects.get().welcome_workflow == "welcome"
