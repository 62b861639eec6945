"""An editor writes and sends a newsletter, by what she sees."""

import re

import pytest
from playwright.sync_api import expect

from core.models import Recipient
from notify.broadcasts.models import Broadcast

pytestmark = [pytest.mark.extra, pytest.mark.django_db(transaction=True)]


def test_from_an_empty_page_to_a_sent_mail(news, mails, open_console, barriers, fan_out):
    Recipient.objects.filter(external_id="u1").update(name="Alan Turing")
    page = open_console("broadcasts/broadcast/add/", viewport={"width": 1440, "height": 1000})
    errors = []
    page.on("pageerror", lambda error: errors.append(error))

    def step(name):
        page.get_by_role("navigation", name="Steps").get_by_role("link", name=name).click()

    page.get_by_label("Name", exact=True).fill("March issue")
    page.get_by_role("radio", name="Subscribers of topics").check()
    page.get_by_role("combobox", name="Topics").fill("week")
    page.get_by_role("option", name="Weekly").click()
    expect(page.locator("#audience-count")).to_have_text("2 people")
    expect(page).to_have_url(re.compile(r"/\d+/edit/"))
    page.get_by_role("button", name="Add a condition").click()
    expect(page.locator("#audience-count")).to_have_text("–")  # Half a row matches nobody yet.
    page.locator("notify-filter").get_by_role("button", name="Remove").click()
    expect(page.locator("#audience-count")).to_have_text("2 people")
    page.get_by_text("Leave some people out").click()
    page.get_by_label("Or paste ids to leave out").fill("u7")
    expect(page.get_by_text("Draft saved")).to_be_visible()
    errors += barriers(page)

    step("Message")
    page.get_by_label("Subject").fill("News for ")
    page.get_by_role("button", name="Insert a variable").click()
    page.get_by_role("button", name="Their name").click()
    page.get_by_role("checkbox", name="In-app").uncheck()
    expect(page.get_by_label("Put a copy in each inbox")).not_to_be_checked()
    page.get_by_role("textbox", name="Text", exact=True).fill("Reports now load **at once**.")
    preview = page.locator("[data-preview='0']")
    expect(preview).to_contain_text("News for Grace Hopper")
    expect(preview.frame_locator("iframe").locator("strong")).to_have_text("at once")
    errors += barriers(page)

    page.get_by_role("button", name="Add a variant").click()
    expect(page.get_by_label("Subject")).to_have_count(2)
    second = page.locator("[data-message=m1]")
    expect(second.get_by_label("Subject")).to_have_value("News for {{ recipient.name }}")
    second.get_by_role("radio", name="Blocks").check()
    second.get_by_role("button", name="Newsletter").click()
    expect(page.get_by_text("Draft saved")).to_be_visible()
    page.once("dialog", lambda question: question.accept())
    second.get_by_role("button", name="Remove variant").click()
    expect(page.get_by_label("Subject")).to_have_count(1)

    step("Review")
    stop = page.get_by_role("alert").filter(has_text="It cannot be sent yet")
    expect(stop).to_contain_text("Nobody has the id u7")
    expect(page.get_by_role("button", name="Send to")).to_have_count(0)
    stop.get_by_role("link", name="Leave out").click()
    page.get_by_label("Or paste ids to leave out").fill("u0")
    step("Review")
    send = page.get_by_role("button", name="Send to 1 person now")
    expect(send).to_be_enabled()
    errors += barriers(page)

    url = page.url.removesuffix("#review")
    phone = open_console(url, viewport={"width": 375, "height": 800}, color_scheme="dark")
    for name, shown in (("audience", "1 person"), ("message", "News for Alan"), ("review", "Who")):
        phone.goto(f"{url}#{name}")
        expect(phone.locator(f"[data-step={name}]")).to_contain_text(shown)
        errors += barriers(phone)

    send.press("Enter")
    expect(page.get_by_text("It is on its way to 1 person.")).to_be_visible()
    fan_out({"id": Broadcast.objects.get(name="March issue").pk})
    assert [mail["Subject"] for mail in mails()] == ["News for Alan Turing"]
    assert errors == []
