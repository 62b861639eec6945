"""The composer's review: what it says, and where it stops."""

from datetime import UTC, datetime, timedelta

import pytest

from core.models import App, Recipient
from notify.broadcasts.admin.composer import wording
from notify.broadcasts.models import Broadcast
from notify.broadcasts.requests import BroadcastRequest
from notify.console.time_zones import CHOSEN_COOKIE
from outbox.queue.states import Reason

TO_NEWS = {"scope": "topic", "topic": ["news"], "title": "Sale", "body": "Today only."}
NOBODY = {"field": "country", "op": "eq", "value": "DE"}


@pytest.mark.parametrize(
    ("changes", "field", "words"),
    [
        ({"scope": None}, "scope", "Choose whom"),
        ({"topic": ["nesw"]}, "topic", "nesw"),
        ({"filter": NOBODY}, "scope", "Nobody is in this audience"),
        ({"filter": {"field": "country", "op": "eq"}}, "filter", ""),
        ({"pasted_exclude": "u0\r\nU1"}, "exclude", "Nobody has the id U1,"),
        ({"when": "later", "send_at": "2020-01-01T09:00"}, "send_at", "has passed"),
        ({"when": "later"}, "send_at", "Give a date"),
        ({"when": "local", "local_time": "2020-01-01T09:00"}, "local_time", "every time zone"),
        ({"personalize": None, "body": "Hi {{ name }}"}, "personalize", "{{ name }} would go"),
        ({"body": "{{ a }}", "data": {"a": "{{ b }}"}}, "data", "{{ b }} would go"),
        ({"body": "Hi {{ recipient.nmae }}"}, "m0-body", "no value for recipient.nmae"),
        ({"body": "Hi {{ recipient.name"}, "m0-body", "line 1"),
        ({"channels": ["sms"], "inbox": None}, "channels", "reach nobody"),
        ({"source": "template"}, "m0-template", "Pick a template"),
    ],
)
def test_it_stops(news, compose, changes, field, words):
    composer = compose()
    seal = composer.seal(**TO_NEWS)

    assert words in composer.problems(**changes)[field]
    assert words in composer.problems()[field]  # Also once that has been saved.
    assert "leave" not in composer.do("send", seal=seal)
    assert Broadcast.objects.get().status == "draft"


def test_it_says_who_gets_what_and_when_in_her_zone(api, news, mails, compose):
    Recipient.objects.filter(external_id="u1").update(email="")
    composer = compose()
    composer.client.cookies[CHOSEN_COOKIE] = "Asia/Tokyo"

    words = composer.review(
        **TO_NEWS | {"title": "Hi {{ recipient.name }}"}, when="later", send_at="2099-01-02T09:00"
    )

    assert "Subscribers of Weekly <news>" in words
    assert f"Email reaches 1 person. Not reached: {Reason.NO_ADDRESS.label}: 1." in words
    assert "Friday" in words and "(Asia/Tokyo)" in words
    assert "To Grace Hopper <u0@example.com> Subject Hi Grace Hopper" in words
    job = api.get(f"/broadcasts/{composer.send()['id']}", expect=200)
    assert (job["status"], job["send_at"][:16]) == ("scheduled", "2099-01-02T00:00")


def test_it_warns_of_those_for_whom_it_cannot_be_written(news, compose):
    Recipient.objects.filter(external_id="u0").update(attributes={"plan": "pro"})

    words = compose().review(**TO_NEWS | {"body": "{{ recipient.attributes.plan }}"})

    assert "1 person will get nothing" in words and "Send to 2 people now" in words


def test_it_names_the_block_whose_variable_nobody_has(news, mails, compose):
    blocks = [{"type": "divider"}, {"type": "heading", "text": "Hi {{ Vorname }}"}]
    composer = compose()

    problems = composer.problems(**TO_NEWS, editor="blocks", blocks=blocks)

    assert list(problems) == ["m0-blocks"]
    assert problems["m0-blocks"].startswith("Block 2 (Heading): ")
    assert "no value for Vorname. Pick a variable" in problems["m0-blocks"]
    assert "default(" not in composer.review()


def test_it_names_the_variant_at_fault(news, compose):
    composer = compose()
    composer.do("add-variant", **TO_NEWS)

    assert list(composer.problems(m1_body="{{ Vorname }}")) == ["m1-body"]


@pytest.mark.parametrize(
    ("body", "warns"),
    [
        ("Hallo {{ recipient.name }}", True),
        ('Hallo {{ recipient.name | default("du") }}', False),
        ("Hallo{% if recipient.name %} {{ recipient.name }}{% endif %}", False),
        ("Hallo", False),
    ],
)
def test_it_warns_of_those_who_have_no_name(news, compose, body, warns):
    Recipient.objects.update(name="Ada")
    Recipient.objects.filter(external_id="u1").update(name="")

    words = compose().review(**TO_NEWS | {"body": body})

    assert ("1 person with no name" in words) == warns
    assert "Send to 2 people now" in words


@pytest.mark.parametrize("name", ["", "Shop"])
def test_it_warns_of_a_brand_that_has_no_name(news, compose, name):
    App.objects.update(name=name, brand={})

    words = compose().review(**TO_NEWS | {"title": "This month at {{ brand.name }}"})

    assert ("the app has no name" in words) == (not name)


def test_a_time_within_the_minute_is_not_in_0_minutes():
    now = datetime(2099, 1, 1, tzinfo=UTC)
    request = BroadcastRequest.model_construct(send_at=now + timedelta(seconds=40))

    assert next(wording.when(request, now)).endswith("which is in less than a minute.")


def test_only_what_was_reviewed_is_sent(news, compose):
    composer = compose()
    seal = composer.seal(**TO_NEWS)

    answer = composer.do("send", seal=seal, scope="all_active_users")

    assert "changed since you reviewed it" in answer["review"]
    assert Broadcast.objects.get().status == "draft"


def test_a_workflow_is_not_narrowed_by_the_ticks_for_a_message(news, compose, make_workflow):
    make_workflow({"send": {"template": "note", "channels": ["in_app", "sms"]}})

    words = compose().review(**TO_NEWS, kind="workflow", workflow="flow")

    assert "SMS reaches 0 people" in words and "Step 1" in words


def test_a_template_is_named_with_its_version(news, compose, make_template):
    make_template("sale", {"title": "{{ offer }} off"})
    composer = compose()

    assert "offer" in composer.review(**TO_NEWS, source="template", template="sale")
    words = composer.review(data={"offer": "20%"})

    assert "The template sale, in version 1." in words and "20% off" in words
