"""More visible windows than HTTP/1.1 has connections."""

import pytest
from playwright.sync_api import expect

from tests.inbox.component.steps import tool_of, use_tool

pytestmark = pytest.mark.extra


def test_a_seventh_window_loads_and_the_first_still_saves(person, visit):
    person.send("Erste")
    first = visit(lang="de", viewport={"width": 360, "height": 700})
    for _ in range(6):
        with first.expect_popup() as opening:
            first.evaluate("void window.open(location.href)")
        last = opening.value
        expect(last.locator(".badge")).to_have_text("1")
    assert first.evaluate("navigator.locks.query().then(({ held }) => held.length)") == 3

    title = first.locator("h2")
    expect(title).to_have_text("Benachrichtigungen")
    assert title.evaluate("(h2) => h2.scrollWidth <= h2.clientWidth && h2.clientHeight < 30")
    tool_of(first, "Erste", "Später erinnern").click()
    expect(first.locator(".snoozing button", has_text="9:00")).to_have_count(2)
    first.keyboard.press("Escape")

    use_tool(first, "Erste", "Löschen")
    assert person.titles() == []
    person.send_orders(2)
    expect(last.locator(".badge")).to_have_text("2", timeout=20_000)
    first.locator(".tool.preferences").click()
    expect(first.get_by_role("switch", name="Ruhezeiten")).to_be_visible()
