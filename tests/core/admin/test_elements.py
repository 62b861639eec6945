"""The picker, the values editor and the filter rows, as a person uses them in Chromium."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from notify.preferences.models import Topic, TopicMember
from notify.segments.models import Segment

pytestmark = [pytest.mark.extra, pytest.mark.django_db(transaction=True)]

PHONE = {"viewport": {"width": 375, "height": 800}, "color_scheme": "dark"}


def add_condition(page, field, comparison=None):
    page.get_by_role("button", name="Add a condition").first.click()
    expect(page.get_by_label("Field", exact=True).last).to_be_focused()
    page.get_by_label("Field", exact=True).last.select_option(label=field)
    if comparison:
        page.get_by_label("Comparison").last.select_option(label=comparison)


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("successfully")).to_be_visible()


def test_an_editor_builds_a_segment_from_rows(app, open_console, make_people, barriers):
    big = make_people(3, prefix="big", attributes={"seats": 20})
    make_people(2, prefix="small", attributes={"seats": 3})
    news = Topic.objects.create(app=app, code="news", name="Spring news")
    Topic.objects.create(app=app, code="offers", name="Offers")
    TopicMember.objects.bulk_create(TopicMember(topic=news, recipient=each) for each in big[:2])
    page = open_console("segments/segment/add/")
    count = page.locator(".w-count")

    page.locator("[name=name]").fill("Café regulars")
    expect(page.locator("[name=code]")).to_have_attribute("placeholder", "cafe-regulars")
    add_condition(page, "Attribute", "is at least")
    page.get_by_role("combobox", name="Attribute").click()
    page.get_by_role("option", name="seats").click()
    expect(count).to_have_text("Condition 1: Give a value.")
    page.get_by_label("Value").fill("10")  # As text, "3" would be more than this.
    expect(count).to_have_text("3 people match now.")

    add_condition(page, "Topics")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("listitem").get_by_text("Condition 2: Give a value.")).to_be_visible()
    page.get_by_role("combobox", name="Value").fill("spr")
    expect(page.get_by_role("option", name="Spring news")).to_be_visible()
    assert barriers(page) == []
    page.keyboard.press("Enter")
    expect(count).to_have_text("2 people match now.")

    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.get_by_role("link", name="Segments").first.click(no_wait_after=True)
    save(page)

    assert asked == ["beforeunload"]
    assert Segment.objects.get(code="cafe-regulars").filter == {
        "and": [
            {"field": "attributes.seats", "op": "gte", "value": 10},
            {"field": "topics", "op": "in", "value": ["news"]},
        ]
    }
    expect(
        page.get_by_text("seats is at least 10 and Topics include any of Spring")
    ).to_be_visible()


def test_a_filter_from_the_api_survives_an_edit(app, open_console, barriers):
    kept = [
        {"not": {"field": "attributes.id", "op": "gt", "value": 2**62 + 1}},
        {"or": [
            {"field": "attributes.size", "op": "in", "value": [1, "2", True]},
            {"not": {"field": "topic", "op": "eq", "value": "gone"}},
            {"field": "opened_at", "op": "within_days", "value": 30},
        ]},
    ]  # fmt: skip
    added = {"field": "created_at", "op": "gt", "value": "2030-01-31T01:00:00Z"}
    segment = Segment.objects.create(app=app, code="odd", filter={"and": [added, *kept]})
    path = f"segments/segment/{segment.pk}/change/"
    page = open_console(path, timezone_id="Europe/Berlin", **PHONE)

    time = page.get_by_label("Value").first
    expect(time).to_have_value("2030-01-31T02:00")
    expect(page.get_by_role("combobox", name="Value").first).to_have_value("gone (not found)")
    assert barriers(page) == []
    time.fill("2030-07-01T09:00")
    save(page)

    segment.refresh_from_db()
    assert segment.filter == {"and": [added | {"value": "2030-07-01T07:00:00Z"}, *kept]}

    page.goto(path)
    expect(page.locator(".w-count")).to_have_text("0 people match now.")
    Session.objects.all().delete()
    time.fill("2031-07-01T09:00")
    expect(page.get_by_role("link", name="Sign in again in a new tab")).to_be_visible()


def test_values_are_edited_in_rows_and_nothing_else_changes(open_console, make_recipient, barriers):
    stored = {
        "plan": "free",
        "big": 2**62 + 1,
        "note": "two\nlines",
        "__proto__": "<b>x</b>",
        "nested": {"list": [1.5, None, {"on": True}], "none": {}},
    }
    ada = make_recipient(attributes=stored)
    page = open_console(f"core/recipient/{ada.pk}/change/")
    values = page.get_by_role("group", name="Attributes")
    names = values.get_by_label("Name")

    values.get_by_role("button", name="Add a value").last.click()
    page.keyboard.type("plan")
    values.get_by_label("Kind").last.select_option(label="Number")
    values.get_by_label("Value", exact=True).last.fill("many")
    for problem in ("This name is used twice.", "Enter a number."):
        page.get_by_role("button", name="Save", exact=True).click()
        expect(values.get_by_text(problem)).to_be_visible()
        names.last.fill("seats")
    assert barriers(page) == []
    values.get_by_label("Value", exact=True).last.fill("12")
    save(page)

    ada.refresh_from_db()
    assert ada.attributes == stored | {"seats": 12}


def test_a_deletion_asks_first_and_can_be_left(app, open_console, barriers):
    segment = Segment.objects.create(app=app, code="vip", filter={"field": "email", "op": "exists"})
    page = open_console(f"segments/segment/{segment.pk}/change/")

    for answer in (
        page.get_by_role("link", name="Go back"),
        page.get_by_role("button", name="Delete"),
    ):
        assert Segment.objects.exists()
        page.get_by_role("link", name="Delete segment").click()
        expect(page.get_by_role("heading", name="Delete “vip”?").last).to_be_visible()
        assert barriers(page) == []
        answer.click()

    expect(page.get_by_text("Nothing here yet")).to_be_visible()


def test_the_elements_speak_chinese(open_console, make_recipient):
    ada = make_recipient(attributes={"plan": "free"})

    page = open_console(f"core/recipient/{ada.pk}/change/", locale="zh-CN")

    expect(page.locator("notify-values").get_by_label("名称")).to_have_value("plan")
