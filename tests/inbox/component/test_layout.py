"""Where `<notify-inbox>` puts its panel, and what a page can hand it."""

import pytest
from playwright.sync_api import expect

from tests.inbox.component.steps import saving, titles

pytestmark = pytest.mark.extra

GLASS = "header { height: 56px; overflow: hidden; backdrop-filter: blur(4px); translate: 0 }"


def test_the_panel_escapes_its_header_and_shows_seven_tabs(stack, visit):
    api = stack.new_app("seven-tabs")
    names = ["Orders", "Payments", "Mentions", "Security", "Shipping", "Announcements"]
    sections = [{"code": name.lower(), "titles": {"en": name}} for name in names]
    api.call("PATCH", "/app", {"sections": sections})
    api.call("PUT", "/recipients/ada", {})
    token = api.call("POST", "/recipients/ada/token")["token"]
    page = visit(token=token, opened=False, reduced_motion="reduce")
    page.add_style_tag(content=GLASS)
    page.locator(".bell").click()
    panel = page.get_by_role("dialog")
    for size in ({"width": 1280, "height": 720}, {"width": 360, "height": 700}):
        page.set_viewport_size(size)
        expect(panel).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("tab")).to_have_count(7)
        for tab in page.get_by_role("tab").all():
            expect(tab).to_be_in_viewport(ratio=1)
    assert panel.bounding_box() == {"x": 0, "y": 0, **size}

    page.set_viewport_size({"width": 1280, "height": 720})
    for style, on_top in (("position: fixed; bottom: 0", True), ("--notify-z-index: 7", False)):
        page.keyboard.press("Escape")
        page.add_style_tag(content="header { all: unset }")
        page.locator("notify-inbox").evaluate("(el, style) => (el.style.cssText = style)", style)
        page.locator(".bell").click()
        expect(panel).to_be_in_viewport(ratio=1)
        assert panel.evaluate("panel => panel.matches(':popover-open')") == on_top
    expect(panel).to_have_css("z-index", "7")


def test_arabic_is_mirrored_and_a_page_replaces_strings(person, visit):
    person.send("Hello")
    page = visit(lang="ar")
    panel, tabs = page.get_by_role("dialog"), page.get_by_role("tab")
    expect(panel).to_have_css("direction", "rtl")
    expect(tabs).to_have_count(4)
    expect(titles(page)).to_have_css("direction", "ltr")
    expect(titles(page)).to_have_css("text-align", "right")
    assert page.locator(".avatar").bounding_box()["x"] > titles(page).bounding_box()["x"]
    assert tabs.nth(0).bounding_box()["x"] > tabs.nth(1).bounding_box()["x"]
    tabs.first.press("ArrowLeft")
    expect(tabs.nth(1)).to_be_focused()

    page.get_by_role("searchbox").fill("zebra")
    strings = {"noResults": "<b>None</b>", "notifications": "Post"}
    page.locator("notify-inbox").evaluate("(el, strings) => (el.strings = strings)", strings)
    expect(page.get_by_role("dialog", name="Post")).to_contain_text("<b>None</b>")
    expect(tabs.nth(1)).to_have_attribute("aria-selected", "true")


def test_the_unseen_badge_clears_on_opening_and_messages_stay_unread(person, visit):
    person.send("Hello")
    page = visit('badge="unseen"', opened=False)
    with page.expect_response("**/seen-all"):
        page.get_by_role("button", name="Notifications, 1 new").click()
    expect(page.locator(".badge")).to_be_hidden()
    with page.expect_response("**/seen-all"):
        person.send("While open")
    expect(titles(page)).to_have_text(["Unread: While open", "Unread: Hello"])
    page.keyboard.press("Escape")
    person.send("While closed")
    expect(page.get_by_role("button", name="Notifications, 1 new")).to_be_visible()
    seen = [message["seen"] for message in person.call("GET", "/messages")["items"]]
    assert seen == [False, True, True]
    assert page.locator("notify-inbox").evaluate("el => el.unreadCount") == 3


def test_it_draws_a_pages_store_and_a_double_tap_deletes_one(stack, person, visit):
    for title in ("Third", "Second", "First"):
        person.send(title)
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    page = visit(token="unused", opened=False, **phone)
    page.locator("notify-inbox").evaluate(
        """async (inbox, options) => {
          const { InboxStore } = await import(`${options.server}/static/inbox/store/index.js`);
          inbox.store = new InboxStore(options);
          inbox.store.start();
          inbox.open();
        }""",
        {"server": stack.url, "token": person.token},
    )
    expect(titles(page)).to_have_count(3)
    with saving(page):
        # As on a screen that counts no taps: each has a `detail` of 0.
        page.get_by_role("dialog").evaluate(
            """(panel) => {
              for (const tap of [1, 2]) {
                const button = panel.querySelector(".delete");
                button.dispatchEvent(new PointerEvent("pointerdown", {pointerType: "touch"}));
                button.click();
              }
            }"""
        )
    expect(titles(page)).to_have_text(["Unread: Second", "Unread: Third"])
