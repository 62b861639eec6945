"""`<notify-inbox>` takes its app's brand, in Chromium."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.extra


def test_the_accent_is_the_brands_unless_the_page_sets_one(stack, page):
    api = stack.new_app("branded")
    logo = f"{stack.url}/static/admin/img/icon-yes.svg"
    api.call("PATCH", "/app", {"brand": {"name": "Acme", "color": "#0b7a5c", "logo_url": logo}})
    api.call("PUT", "/recipients/ada", {})
    token = api.call("POST", "/recipients/ada/token")["token"]
    page.goto(f"{stack.url}/static/inbox/demo/index.html#token={token}")
    inbox = page.locator("notify-inbox").first
    tab = inbox.locator('[role="tab"][aria-selected="true"]')

    expect(tab).to_have_css("border-bottom-color", "rgb(11, 122, 92)")
    expect(inbox.locator("img.logo")).to_have_attribute("src", logo)
    inbox.evaluate("element => element.style.setProperty('--notify-accent', 'red')")
    expect(tab).to_have_css("border-bottom-color", "rgb(255, 0, 0)")
