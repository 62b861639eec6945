"""A broadcast's life in the console. The test plays the worker."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from notify.broadcasts.fanout.runner import run_next_batch
from notify.broadcasts.models import Broadcast

pytestmark = [pytest.mark.extra, pytest.mark.django_db(transaction=True)]


def test_an_editor_schedules_a_broadcast_starts_it_sooner_and_steers_it(make_people, open_console):
    make_people(2)
    page = open_console("broadcasts/broadcast/add/", timezone_id="Asia/Tokyo")
    panel = page.locator("#job-panel")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.wait_for_function("() => document.cookie.includes('browser_zone')")
    page.get_by_role("radio", name="Everyone who is active").check()
    page.get_by_role("link", name="Next: message").click()
    page.get_by_label("Subject").fill("Spring sale")
    page.get_by_text("More options").click()
    page.get_by_label("Recipients in one batch").fill("1")
    page.get_by_role("link", name="Next: review").click()
    page.get_by_role("radio", name="At a set time").check()
    page.get_by_label("Start at (Asia/Tokyo)").fill("2099-01-02T09:00")
    press("Schedule for 2 people")
    expect(panel).to_contain_text("Scheduled")
    assert f"{Broadcast.objects.get().due_at:%F %R}" == "2099-01-02 00:00"

    panel.get_by_role("link", name="Edit").click()
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.get_by_label("Start at")).to_have_value("2099-01-02T09:00")
    page.get_by_role("radio", name="As soon as I send it").check()
    press("Send to 2 people now")
    expect(panel).to_contain_text("Running")
    run_next_batch()
    expect(panel.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "50")
    expect(panel).to_contain_text("left.")

    press("Pause")
    expect(panel).to_contain_text("Paused")
    assert not run_next_batch()
    with page.expect_download() as download:
        page.get_by_text("Download outcomes").click()
    assert "u0@example.com" in Path(download.value.path()).read_text()

    press("Resume")
    expect(panel).to_contain_text("Running")
    press("Cancel")
    expect(page.get_by_text("Cancel this broadcast?").last).to_be_visible()
    press("Cancel")
    expect(panel).to_contain_text("Cancelled")
