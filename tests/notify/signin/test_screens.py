import pytest
from playwright.sync_api import expect

from tests.fixtures.signin import PASSWORD, code_for

pytestmark = [pytest.mark.extra, pytest.mark.django_db(transaction=True)]

PHONE = {"viewport": {"width": 375, "height": 800}, "color_scheme": "dark"}


def test_an_operator_signs_in_and_invites_someone_who_sets_up_a_code(
    company, configure, live_server, new_page, barriers
):
    configure(public_url=live_server.url.replace("localhost", "127.0.0.1"), oidc_name="Acme")
    configure(oidc_keep_passwords=True, require_totp=True, oidc_has_second_factor=True)
    company.employ("ada", "admins")

    def check(page):
        assert barriers(page) == [], page.url

    page = new_page(viewport={"width": 1200, "height": 800})
    page.goto(f"{live_server.url.replace('localhost', '127.0.0.1')}/admin/auth/user/")
    check(page)
    page.get_by_role("link", name="Continue with Acme").click()
    page.get_by_label("Who").fill("ada")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Invite a user").click()
    page.get_by_label("Email address").fill("grace@example.com")
    check(page)
    page.get_by_role("button", name="Invite", exact=True).click()
    expect(page.get_by_text("No email account is chosen")).to_be_visible()
    link = page.locator("#link").inner_text()
    check(page)
    page.get_by_role("link", name="Back to the users").click()
    page.get_by_role("link", name="grace@example.com").first.click()
    expect(page.get_by_text("No password yet")).to_be_visible()
    check(page)

    page = new_page(**PHONE)
    page.goto(link)
    for field in page.get_by_label("New password").all():
        field.fill(PASSWORD)
    check(page)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Your password is saved")).to_be_visible()
    page.get_by_label("Username").fill("grace@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    check(page)
    page.keyboard.press("Enter")
    page.get_by_label("One-time code").fill("000")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("That code is wrong")
    check(page)
    page.get_by_label("One-time code").fill(code_for(page.locator("#key").inner_text()))
    page.keyboard.press("Enter")
    expect(page.get_by_role("main").get_by_role("listitem")).to_have_count(10)
    check(page)
    page.get_by_role("link", name="I have saved them").click()
    page.wait_for_url("**/admin/")
    page.goto(f"{page.url}signin/two-step/")
    expect(page.get_by_text("Recovery codes left: 10")).to_be_visible()
    check(page)
