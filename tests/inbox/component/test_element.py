"""What `<notify-inbox>` shows, saves and tells its page."""

import pytest
from playwright.sync_api import expect

from tests.inbox.component.steps import titles, tool_of, use_tool

pytestmark = pytest.mark.extra

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_badge_and_the_list_follow_sends_other_devices_edits_and_recalls(shop, person, visit):
    page = visit()
    expect(page.get_by_text("You're all caught up")).to_be_visible()
    first = person.send("First")
    second = person.send("Second")
    expect(titles(page)).to_have_text(["Unread: Second", "Unread: First"])
    expect(page.get_by_role("button", name="Notifications, 2 unread")).to_have_text("2")
    expect(page.get_by_role("status")).to_have_text("New notification: Second")

    person.call("POST", "/messages/read-all")
    expect(titles(page)).to_have_text(["Second", "First"])
    expect(page.locator(".badge")).to_be_hidden()
    shop.call("PATCH", f"/notifications/{first}", {"content": {"title": "Edited"}})
    shop.call("POST", f"/notifications/{second}/recall")
    expect(titles(page)).to_have_text(["Edited"])


def test_read_snooze_archive_and_delete_are_saved(person, visit):
    for title in ("Keep", "Later", "File", "Bin"):
        person.send(title)
    page = visit()
    use_tool(page, "Keep", "Mark as read")
    tool_of(page, "Later", "Remind me later").click()
    use_tool(page, "Later", "In an hour")
    use_tool(page, "File", "Archive")
    use_tool(page, "Bin", "Delete")
    expect(titles(page)).to_have_text(["Keep"])
    assert (person.titles(unread="false"), person.titles(unread="true")) == (["Keep"], [])

    page.get_by_role("button", name="Archived").click()
    expect(titles(page)).to_have_text(["Unread: File"])
    use_tool(page, "File", "Move to inbox")
    page.get_by_role("button", name="Back").click()
    expect(titles(page)).to_have_text(["Unread: File", "Keep"])
    page.get_by_role("button", name="Mark all as read").click()
    expect(page.locator(".badge")).to_be_hidden()


def test_tabs_search_and_the_endless_list(person, visit):
    person.send_orders(45)
    person.send("您的订单已发货", section="activity")
    page = visit()
    for shown in (20, 40):
        expect(titles(page)).to_have_count(shown)
        titles(page).last.scroll_into_view_if_needed()
    expect(titles(page)).to_have_count(46)

    page.get_by_role("tab", name="Activity 1").click()
    expect(titles(page)).to_have_text(["Unread: 您的订单已发货"])
    page.get_by_role("tab", name="Chats").click()
    expect(page.get_by_text("Own chat")).to_be_visible()
    page.get_by_role("tab", name="All").click()
    page.get_by_role("searchbox").fill("order 44")
    expect(titles(page)).to_have_text(["Unread: Order 44"])
    page.get_by_role("searchbox").fill("zebra")
    expect(page.get_by_text("Nothing matches your search")).to_be_visible()


def test_markup_shows_as_text_and_a_script_action_is_refused(shop, person, visit):
    card = {"title": MARKUP, "fields": [{"label": MARKUP, "value": MARKUP}]}
    person.send({"title": MARKUP, "body": MARKUP, "card": card}, sender={"id": "x", "name": MARKUP})
    script = {"title": "Run", "action": {"type": "url", "param": "javascript:alert(1)"}}
    assert shop.post("/notifications", json=person.notification(script)).status_code == 400
    page = visit()
    expect(titles(page)).to_have_text([f"Unread: {MARKUP}"])
    expect(page.locator("notify-inbox img")).to_have_count(0)


def test_an_action_reaches_the_page_and_a_url_opens_unless_prevented(site, person, visit):
    order = {"type": "open_order", "param": "17"}
    person.send({"title": "Order", "action": order})
    person.send({"title": "Link", "action": {"type": "url", "param": f"{site}/?link"}})
    page = visit()
    page.get_by_role("button", name="Order").click()
    assert page.evaluate("heard.find(([name]) => name === 'action')[1].action") == order
    with page.context.expect_page() as opened:
        page.get_by_role("button", name="Link").click()
    opened.value.wait_for_url(f"{site}/?link")
    opened.value.close()
    expect(page.locator(".badge")).to_be_hidden()

    page.evaluate("""() => {
      window.open = () => (window.didOpen = true);
      addEventListener("notify-action", (event) => event.preventDefault());
    }""")
    page.get_by_role("button", name="Link").click()
    assert page.evaluate("window.didOpen") is None


def test_the_keyboard_reaches_everything_and_keeps_its_place(person, visit):
    person.send("Older")
    person.send("Newer")
    page = visit(opened=False)
    page.locator(".bell").press("Enter")
    expect(page.get_by_role("dialog", name="Notifications")).to_be_focused()
    page.get_by_role("tab", name="All").press("ArrowRight")
    expect(page.get_by_role("tab", name="System", selected=True)).to_be_focused()
    titles(page).first.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Older", exact=True)).to_be_focused()
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(titles(page)).to_have_text(["Unread: Newer"])
    expect(page.get_by_role("button", name="Delete")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator(".bell")).to_be_focused()


def test_the_preferences_panel_saves_each_choice(shop, person, visit):
    kind = {"code": "order", "name": "Orders", "channels": ["email"], "optional_channels": ["sms"]}
    shop.call("POST", "/types", kind)
    shop.call("POST", "/topics", {"code": "news", "name": "News", "public": True})
    page = visit(timezone_id="Europe/Berlin")
    page.get_by_role("button", name="Preferences").click()
    orders = page.get_by_role("group", name="Orders")
    for control in (
        orders.get_by_role("checkbox", name="SMS"),
        orders.get_by_role("checkbox", name="Email"),
        page.get_by_role("switch", name="News"),
        page.get_by_role("switch", name="Only urgent messages"),
    ):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            control.click()
    expect(page.get_by_label("Until")).to_have_value("07:00")
    saved = person.call("GET", "/preferences")
    untouched = ["wechat", "push", "chat", "webhook"]
    assert saved["types"] == {"order": {"channels": ["in_app", "sms", *untouched]}}
    assert saved["quiet_hours"] == {"start": "22:00", "end": "07:00", "timezone": "Europe/Berlin"}
    assert saved["available"]["topics"][0]["subscribed"]


def test_muting_and_the_digest_are_chosen_in_a_tenant(shop, person, visit):
    shop.call("POST", "/types", {"code": "comment", "name": "Comments"})
    steps = [
        {"digest": {"seconds": 60, "preference": "comment"}},
        {"send": {"template": "comments", "channels": ["email"]}},
    ]
    template = {"code": "comments", "status": "active", "locales": {"en": {"title": "News"}}}
    shop.call("POST", "/templates", template)
    shop.call("POST", "/workflows", {"code": "comments", "steps": steps})
    token = shop.call("POST", f"/recipients/{person.id}/token", {"tenant": "acme"})["token"]
    page = visit(token=token, timezone_id="Europe/Berlin")
    page.get_by_role("button", name="Preferences").click()
    comments = page.get_by_role("group", name="Comments")
    for role, name in (("checkbox", "Mute"), ("radio", "Weekly"), ("checkbox", "Thu")):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            comments.get_by_role(role, name=name).click()

    expect(page.get_by_text("These choices hold in this workspace.")).to_be_visible()
    expect(comments.get_by_label("At", exact=True)).to_have_value("09:00")
    saved = shop.call("GET", "/preferences", headers={"X-Recipient": person.id, "X-Tenant": "acme"})
    digest = {"frequency": "weekly", "at": "09:00", "weekdays": ["mon", "thu"]}
    assert saved["types"] == {
        "comment": {"muted": True, "digest": digest | {"timezone": "Europe/Berlin"}}
    }
    assert person.call("GET", "/preferences")["types"] == {}


def test_a_change_that_cannot_be_saved_is_undone_and_reported(person, visit):
    person.send("Stays")
    page = visit()
    page.route("**/archive", lambda route: route.abort())
    titles(page).hover()
    page.get_by_role("button", name="Archive", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    expect(titles(page)).to_have_text(["Unread: Stays"])


def test_a_refused_token_is_reported_and_a_new_one_takes_over(person, visit):
    person.send("Hello")
    page = visit(token="expired")
    expect(page.get_by_text("Notifications could not be loaded")).to_be_visible()
    assert set(page.evaluate("heard.map(([name]) => name)")) == {"token-expired"}
    page.locator("notify-inbox").evaluate("(el, t) => el.setAttribute('token', t)", person.token)
    expect(titles(page)).to_have_text(["Unread: Hello"])


def test_chinese_dark_and_phone_width(person, visit):
    person.send("A" * 255)
    phone = {"width": 360, "height": 700}
    page = visit(lang="zh-CN", color_scheme="dark", viewport=phone, has_touch=True, is_mobile=True)
    panel = page.get_by_role("dialog", name="通知")
    expect(page.get_by_role("tab", name="系统")).to_be_visible()
    expect(panel).to_have_css("background-color", "rgb(27, 28, 34)")
    expect(panel).to_have_css("width", "360px")
    assert titles(page).bounding_box()["width"] < phone["width"]
    page.get_by_role("button", name="关闭").click()
    expect(panel).to_be_hidden()


def test_inline_and_themed_by_variables(person, visit):
    person.send("Hello")
    page = visit('inline theme="light"', opened=False, color_scheme="dark")
    page.add_style_tag(content="notify-inbox { --notify-accent: rgb(1, 2, 3); width: 400px }")
    expect(page.get_by_role("region")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.get_by_role("tab", name="All")).to_have_css("border-bottom-color", "rgb(1, 2, 3)")
    expect(titles(page)).to_have_count(1)
    expect(page.locator(".bell")).to_be_hidden()


def test_the_demo_page_shows_the_inbox_of_its_token(stack, person, page):
    person.send("Hello")
    page.goto(f"{stack.url}/static/inbox/demo/index.html#token={person.token}")
    expect(page.get_by_role("button", name="Notifications, 1 unread")).to_be_visible()
    page.get_by_label("Language").select_option("zh-CN")
    expect(page.get_by_role("button", name="通知，1 条未读")).to_be_visible()


def test_markdown_is_formatted_and_its_links_are_actions(person, visit):
    body = f"It **shipped** {MARKUP}\n\n- [Track it](https://shop.example/17)"
    page = visit()
    page.evaluate("addEventListener('notify-action', (event) => event.preventDefault())")
    person.send({"title": "Order", "format": "markdown", "body": body})  # Comes by the stream.
    expect(page.locator(".body strong")).to_have_text("shipped")
    expect(page.locator(".body p")).to_have_text(f"It shipped {MARKUP}")
    page.locator(".body li").get_by_role("link", name="Track it").click()
    actions = page.evaluate("heard.filter(([name]) => name == 'action').map(([, e]) => e.action)")
    assert actions == [{"type": "url", "param": "https://shop.example/17"}]
    expect(page.locator(".message[data-unread]")).to_have_count(0)


def test_it_follows_a_change_of_tenant_and_keeps_quiet_about_muted_types(shop, person, visit):
    def token(tenant):
        return shop.call("POST", f"/recipients/{person.id}/token", {"tenant": tenant})["token"]

    muting = {"preferences": {"types": {"like": {"muted": True}}}}
    shop.call("PUT", f"/recipients/{person.id}", muting)
    person.send("All")
    person.send("Globex", tenant="globex")
    page = visit(token=token("acme"))
    expect(titles(page)).to_have_text(["Unread: All"])
    person.send("Acme", tenant="acme")
    person.send("Liked", tenant="acme", type="like")
    expect(titles(page)).to_have_text(["Liked", "Unread: Acme", "Unread: All"])
    expect(page.locator(".badge")).to_have_text("2")
    expect(page.get_by_role("status")).to_have_text("New notification: Acme")
    use_tool(page, "Liked", "Mark as unread")
    expect(page.locator(".badge")).to_have_text("3")

    page.locator("notify-inbox").evaluate("(e, t) => e.setAttribute('token', t)", token("globex"))
    expect(titles(page)).to_have_text(["Unread: Globex", "Unread: All"])
    expect(page.get_by_role("status")).to_be_empty()
    person.send("Acme again", tenant="acme")
    person.send("Globex again", tenant="globex")
    expect(titles(page)).to_have_text(["Unread: Globex again", "Unread: Globex", "Unread: All"])
    expect(page.locator(".badge")).to_have_text("3")
