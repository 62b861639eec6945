"""From a file to a broadcast in the admin. The test plays the worker."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from notify.broadcasts.fanout.runner import run_next_batch
from notify.imports.models import Import
from notify.imports.runner import run_slice

pytestmark = [pytest.mark.extra, pytest.mark.django_db(transaction=True)]

LIST = b"Name;E-mail\nAda;ada@example.com\nBob;bob@example.com\nCy;not an address\n"


def test_an_editor_imports_a_list_and_broadcasts_to_it(app, page, live_server, make_operator):
    session = make_operator(app, "editor").cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    panel = page.locator("#job-panel")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.goto(f"{live_server.url}/admin/imports/import/add/")
    page.set_input_files("#id_file", {"name": "list.csv", "mimeType": "text/csv", "buffer": LIST})
    page.fill("#id_topic", "news")
    press("Import")
    expect(panel).to_contain_text("Running")
    run_slice(Import.objects.get().pk)
    expect(panel).to_contain_text("'not an address'")
    finished = Import.objects.get().finished_at
    expect(page.locator("#import_form")).to_contain_text(
        f"Finished {finished:%F}", use_inner_text=True
    )

    page.goto(f"{live_server.url}/admin/broadcasts/broadcast/add/")
    page.get_by_role("radio", name="Subscribers of topics").check()
    page.get_by_role("combobox", name="Topics").fill("news")
    page.get_by_role("option", name="news").click()
    page.get_by_role("link", name="Next: message").click()
    page.get_by_label("Subject").fill("Spring sale")
    page.get_by_text("More options").click()
    page.get_by_label("Recipients in one batch").fill("1")
    page.get_by_role("link", name="Next: review").click()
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
    assert "ada@example.com,Ada,ada@example.com,success" in Path(download.value.path()).read_text()

    press("Resume")
    expect(panel).to_contain_text("Running")
    page.once("dialog", lambda question: question.accept())
    press("Cancel")
    expect(panel).to_contain_text("Cancelled")
