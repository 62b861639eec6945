"""The builder in Chromium, by what an editor sees and does."""

import pytest
from playwright.sync_api import expect

from core.models import Membership
from notify.templates.models import Template
from tests.notify.workflows.steps import MAIL, NOTE

pytestmark = [pytest.mark.extra, pytest.mark.django_db(transaction=True)]


def pick(scope, label, text):
    scope.get_by_role("combobox", name=label, exact=True).fill(text)
    scope.get_by_role("option", name=text).first.click()


def test_an_editor_builds_tests_and_saves_a_workflow(
    open_console, barriers, api, make_workflow, ada, mailbox, shown_to
):
    page = open_console("workflows/workflow/add/", viewport={"width": 1400, "height": 1500})
    assert barriers(page) == []
    form, trial = page.locator(".flow-form"), page.locator(".flow-trial")

    def add(number, kind):
        page.get_by_title(f"Add a step as number {number}").press("Enter")
        page.get_by_role("button", name=kind).press("Enter")
        expect(form).to_contain_text(f"{number}. ")

    page.get_by_label("Name", exact=True).fill("Nudge")
    add(1, "Send A message")
    form.get_by_role("button", name="Done").click()
    expect(form).to_contain_text("This field is required.")
    expect(form.get_by_role("combobox", name="Template")).to_be_focused()
    pick(form, "Template", "note")
    form.get_by_label("In-app").check()
    expect(form.get_by_role("combobox", name="Account")).to_be_hidden()
    form.get_by_role("button", name="Done").click()
    add(2, "Send A message")
    pick(form, "Template", "note")
    form.get_by_label("Email", exact=True).check()
    form.get_by_label("Take this step").select_option(
        label="if the inbox message of step 1 is unread"
    )
    assert barriers(page) == []
    add(1, "Wait For a while")  # The open step is taken over on the way.
    form.get_by_role("spinbutton", name="How long").fill("15")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Edit step 1")).to_be_focused()
    expect(page.get_by_text("Put a wait before this step")).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".flow-notice")).to_have_text("Step 1 is now step 2.")
    expect(page.get_by_label("Move step 2 down")).to_be_focused()

    pick(trial, "Person", "Ada")
    trial.get_by_role("button", name="Run the test").click()
    expect(trial).to_contain_text("This is what Ada would get. Nothing was sent.")
    assert (barriers(page), shown_to()) == ([], [])
    trial.get_by_role("button", name="Send these to Ada").click()
    expect(trial).to_contain_text("Queued for Ada")
    assert len(shown_to()) == 1

    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was added successfully")).to_be_visible()
    assert api.get("/workflows/nudge", expect=200)["steps"] == [
        NOTE | {"name": "inbox"},
        {"delay": {"seconds": 900}},
        MAIL | {"if": "not steps.inbox.read"},
    ]


def test_a_recipe_on_a_phone_in_the_dark(open_console, barriers, other_app):
    phone = {"viewport": {"width": 375, "height": 2300}, "color_scheme": "dark"}
    page = open_console("workflows/workflow/add/", **phone)
    Membership.objects.create(app=other_app, user=Membership.objects.get().user, role="editor")
    page.reload()
    page.locator("[name=app]").select_option(str(other_app.pk))
    page.get_by_role("button", name="Daily digest").click()
    expect(page.get_by_label("Name", exact=True).first).to_have_value("Daily digest")
    assert Template.objects.filter(app=other_app).count() == 2
    page.get_by_text("2. Gather until").click()
    page.get_by_label("Gather", exact=True).select_option("sliding")
    expect(page.get_by_role("spinbutton", name="In all, at most")).to_be_visible()
    expect(page.get_by_label("Time", exact=True)).to_be_hidden()
    assert barriers(page) == []
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()
