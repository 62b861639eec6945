"""`<notify-inbox>` when a person slips, a token runs out or the network fails."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.inbox.component.steps import heard, saving, set_hidden, titles, tool_of, use_tool

pytestmark = pytest.mark.extra


def undo(page):
    with saving(page):
        page.get_by_role("button", name="Undo").click()


def test_a_double_click_acts_once_and_changes_can_be_undone(person, visit):
    card = {"buttons": [{"label": "Approve", "value": "yes"}]}
    person.send({"title": "Request", "card": card})
    person.send("Second")
    person.send("First")
    page = visit()
    page.get_by_role("button", name="Approve").dblclick()
    expect(page.locator(".badge")).to_have_text("2")
    assert len(heard(page, "action")) == 1

    everything = ["Unread: First", "Unread: Second", "Request"]
    with saving(page):
        tool_of(page, "First", "Delete").dblclick(delay=40)
    expect(page.get_by_role("alert")).to_contain_text("Message deleted")
    expect(titles(page)).to_have_text(everything[1:])
    assert person.titles() == ["Second", "Request"]
    undo(page)
    expect(titles(page)).to_have_text(everything)

    use_tool(page, "Second", "Archive")
    expect(titles(page)).to_have_count(2)
    with saving(page):
        page.keyboard.press("Control+z")
    expect(titles(page)).to_have_text(everything)
    assert person.titles() == ["First", "Second", "Request"]

    page.get_by_role("searchbox").fill("second")
    expect(titles(page)).to_have_text(["Unread: Second"])
    with saving(page):
        page.get_by_role("button", name="Mark all as read").click()
    assert person.titles(unread="true") == ["First"]
    expect(page.locator(".badge")).to_have_text("1")
    undo(page)
    assert person.titles(unread="true") == ["First", "Second"]
    expect(titles(page)).to_have_text(["Unread: Second"])

    page.get_by_role("searchbox").fill("")
    expect(titles(page)).to_have_text(everything)
    tool_of(page, "First", "Delete").focus()
    with saving(page):
        for _ in range(3):  # A key that is held down.
            page.keyboard.down("Enter")
    expect(titles(page)).to_have_text(everything[1:])


def test_the_place_in_the_list_outlasts_failures_renewals_and_a_hidden_tab(shop, person, visit):
    person.send_orders(45)
    page = visit()
    page.get_by_role("tab", name="System").click()
    with page.expect_response(lambda response: "q=order" in response.url):
        page.get_by_role("searchbox").fill("order")
    expect(titles(page)).to_have_count(20)

    page.route("**/messages?*page_token=*", lambda route: route.abort())
    titles(page).last.scroll_into_view_if_needed()
    expect(page.get_by_text("could not be loaded")).to_be_attached()
    expect(titles(page)).to_have_count(20)
    page.unroute("**/messages?*page_token=*")
    page.get_by_role("button", name="Try again").click()
    expect(titles(page)).to_have_count(40)
    watched = page.get_by_text(titles(page).nth(22).text_content(), exact=True)
    watched.evaluate("row => row.scrollIntoView({block: 'center'})")
    place = watched.bounding_box()["y"]

    def is_as_it_was(newest):
        expect(titles(page).first).to_have_text(f"Unread: {newest}")
        expect(page.locator(".messages")).to_have_attribute("aria-busy", "false")
        expect(page.get_by_role("tab", name="System", selected=True)).to_be_visible()
        expect(page.get_by_role("searchbox")).to_have_value("order")
        assert watched.bounding_box()["y"] == pytest.approx(place, abs=2)

    set_hidden(page, True)
    person.send("Order while away")
    set_hidden(page, False)
    is_as_it_was("Order while away")

    renewed = shop.call("POST", f"/recipients/{person.id}/token", {"ttl_seconds": 7200})["token"]
    assert renewed != person.token
    page.locator("notify-inbox").evaluate("(el, t) => el.setAttribute('token', t)", renewed)
    person.send("Order after renewal")
    is_as_it_was("Order after renewal")


def test_offline_shows_a_failed_delete_returns_and_missed_messages_are_told(person, visit):
    person.send("Stays")
    page = visit()
    expect(titles(page)).to_have_text(["Unread: Stays"])
    set_hidden(page, True)  # Going offline leaves a stream that is open running.
    page.context.set_offline(True)
    set_hidden(page, False)
    expect(page.get_by_role("button", name="Notifications, 1 unread (offline)")).to_be_visible()
    expect(page.get_by_text("Offline. Trying to reconnect")).to_be_visible()

    tool_of(page, "Stays", "Delete").click()
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    expect(titles(page)).to_have_text(["Unread: Stays"])

    person.send("Missed")
    page.context.set_offline(False)
    expect(titles(page)).to_have_text(["Unread: Missed", "Unread: Stays"])
    expect(page.get_by_text("Offline. Trying to reconnect")).to_be_hidden()
    expect(page.get_by_role("status")).to_have_text("New notification: Missed")
    assert [event["message"]["title"] for event in heard(page, "message")] == ["Missed"]


def test_a_renewal_that_fails_is_asked_for_again(person, visit):
    page = visit(opened=False)
    # The same person's token, which the server no longer takes.
    refused = person.token.rsplit(".", 1)[0] + ".old"
    page.locator("notify-inbox").evaluate(
        """(inbox, refused) => {
          addEventListener("notify-token-expired", () => {
            if (window.fresh) inbox.setAttribute("token", window.fresh);
          });
          inbox.setAttribute("token", refused);
        }""",
        refused,
    )
    set_hidden(page, True)
    set_hidden(page, False)
    expect(page.get_by_role("button", name="Notifications (offline)")).to_be_visible()
    person.send("Hello")
    page.evaluate("(token) => (window.fresh = token)", person.token)
    expect(page.get_by_role("button", name="Notifications, 1 unread", exact=True)).to_be_visible()
    assert len(heard(page, "token-expired")) > 1


def test_snooze_keeps_within_the_expiry_confirms_and_has_a_list(person, visit):
    person.send("Soon gone", expires_at=(datetime.now(UTC) + timedelta(hours=2)).isoformat())
    page = visit()
    tool_of(page, "Soon gone", "Remind me later").click()
    expect(page.get_by_role("button", name="Tomorrow morning")).to_be_disabled()
    expect(page.get_by_text("This message expires before then")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Remind me later")).to_be_focused()
    page.keyboard.press("Enter")
    use_tool(page, "Soon gone", "In an hour")
    expect(page.get_by_role("alert")).to_contain_text("Snoozed until")
    expect(titles(page)).to_have_count(0)

    page.get_by_role("button", name="Snoozed").click()
    expect(page.get_by_role("listitem")).to_contain_text("Snoozed until")
    use_tool(page, "Soon gone", "Show now")
    expect(page.get_by_text("Nothing is snoozed")).to_be_visible()
    page.get_by_role("button", name="Back").click()
    expect(titles(page)).to_have_text(["Unread: Soon gone"])


def test_quiet_hours_name_their_zone_and_refuse_equal_times(shop, person, visit):
    hours = {"start": "22:00", "end": "07:00"}
    changes = {"timezone": "Asia/Tokyo", "preferences": {"quiet_hours": hours}}
    shop.call("PUT", f"/recipients/{person.id}", changes)
    page = visit(timezone_id="Europe/Berlin")
    page.get_by_role("button", name="Preferences").click()
    expect(page.get_by_text("Time zone: Asia/Tokyo")).to_be_visible()
    with saving(page):
        page.get_by_role("button", name="Use Europe/Berlin").click()
    expect(page.get_by_text("Time zone: Europe/Berlin")).to_be_visible()

    page.get_by_label("Until").fill("22:00")
    expect(page.get_by_text("the start and the end must differ")).to_be_visible()
    with saving(page):
        page.get_by_label("From", exact=True).fill("20:00")
    expect(page.get_by_text("the start and the end must differ")).to_be_hidden()
    saved = person.call("GET", "/preferences")["quiet_hours"]
    assert saved == {"start": "20:00", "end": "22:00", "timezone": "Europe/Berlin"}
