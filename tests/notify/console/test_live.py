"""Pages that keep themselves current, in Chromium."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from core.models import Recipient
from core.redis import heartbeats
from notify.broadcasts.fanout.runner import run_next_batch

pytestmark = [pytest.mark.extra, pytest.mark.django_db(transaction=True)]


def test_the_dashboard_says_when_it_cannot_be_updated(
    app, ada, mailbox, send, open_console, barriers
):
    send(channels=["email"])
    heartbeats.record([*heartbeats.queue_names(), heartbeats.BEAT])
    page = open_console("about:blank")
    page.clock.install()
    page.goto(f"?app={app.pk}&period=7d")
    alive = page.get_by_text("Alive", exact=True).locator("visible=true")
    problem = page.locator("#live-problems p:visible")

    page.get_by_role("button", name="Pause", exact=True).click()
    expect(page.get_by_text("Email is paused.")).to_be_visible()
    assert page.url.endswith(f"?app={app.pk}&period=7d")
    expect(page.get_by_text("Last updated")).to_be_visible()
    expect(alive).to_have_count(2)

    def answer(handler, words):
        page.unroute_all(behavior="ignoreErrors")
        page.route("**/admin/?*", handler)
        with page.expect_request("**/admin/?*"):
            page.clock.fast_forward(15_000)
        if words == "not answering":
            page.clock.fast_forward(5000)
        expect(problem).to_contain_text(words)
        expect(alive).to_have_count(0)

    answer(lambda route: route.abort("connectionrefused"), "cannot be reached")
    assert barriers(page) == []
    answer(lambda route: route.fulfill(status=502), "answered with an error")
    held = []
    answer(lambda route: held.append(route), "not answering")
    heartbeats.record([*heartbeats.queue_names(), heartbeats.BEAT])
    held[0].continue_()
    expect(problem).to_have_count(0)
    expect(alive).to_have_count(2)

    Session.objects.all().delete()
    answer(lambda route: route.continue_(), "Your login has expired")
    expect(page.get_by_role("heading", name="Backlog")).to_be_visible()
    page.unroute_all()
    page.get_by_role("link", name="Sign in again").click()
    assert "/login/" in page.url


def test_a_broadcast_s_panel_keeps_the_focus_the_selection_and_a_slow_click(
    api, make_people, make_template, mailbox, start_broadcast, open_console, barriers
):
    make_people(4)
    Recipient.objects.filter(external_id="u0").update(attributes={"nick": "Zero"})
    make_template("hi", {"title": "Hi {{ recipient.attributes.nick }}", "body": "Welcome."})
    job = start_broadcast(template="hi", channels=["email"], batch_size=1)
    run_next_batch()
    page = open_console(f"broadcasts/broadcast/{job['id']}/change/")
    panel, pause = page.locator("#job-panel"), page.get_by_role("button", name="Pause")

    panel.get_by_text("Audience", exact=True).dblclick(position={"x": 8, "y": 8})
    pause.focus()
    run_next_batch()
    expect(panel).to_contain_text("The template could not be rendered")
    expect(pause).to_be_focused()
    assert page.evaluate("getSelection().toString().trim()") == "Audience"

    pause.hover()
    page.mouse.down()
    run_next_batch()
    page.wait_for_event("requestfinished")
    page.mouse.up()
    expect(page.get_by_text("Paused. Nothing more goes out")).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("Resumed.")).to_be_visible()
    run_next_batch()
    expect(panel).to_contain_text("Delivering")
    assert barriers(page) == []

    api.patch("/templates/hi", {"locales": {"en": {"title": "Hi", "body": "You"}}}, expect=200)
    api.post("/templates/hi/publish", {}, expect=200)
    panel.get_by_role("link", name="The template could not be rendered").click()
    expect(page.get_by_text("u3@example.com")).to_be_visible()
    assert barriers(page) == []
    page.get_by_role("link", name="Back to the broadcast").click()
    page.set_viewport_size({"width": 375, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.reload()
    assert barriers(page) == []
    page.get_by_role("link", name="Retry failed").click()
    expect(page.get_by_label("Use the template as it is now")).to_be_checked()
    assert barriers(page) == []
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_text("It uses version 2 of hi.")).to_be_visible()
    while run_next_batch():
        pass
    expect(panel).not_to_contain_text("Why it failed")
