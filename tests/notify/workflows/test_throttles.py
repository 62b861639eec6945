import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from notify.workflows.engine.worker import advance_batch
from notify.workflows.models import ThrottleWindow, Workflow
from notify.workflows.tasks import forget_expired
from tests.notify.workflows.steps import MINUTE, NOTE
from tests.notify.workflows.test_digests import race_batches

ONCE = {"throttle": {"seconds": 60}}


def test_runs_beyond_the_count_end_until_the_window_does(
    api, make_workflow, send, advance, runs, shown_to
):
    make_workflow({"throttle": {"seconds": 60, "count": 2, "key": "data.host"}}, NOTE)
    for n, (who, host) in enumerate([("a", 1), ("a", "1"), ("a", 1), ("a", 2), ("b", 1)]):
        send({"id": who}, workflow="flow", data={"n": n, "host": host})
    advance()
    advance(50)
    late = send("a", workflow="flow", data={"n": 5, "host": 1})
    advance()
    advance(11)
    send("a", workflow="flow", data={"n": 6, "host": 1})
    advance()

    assert sorted(shown_to("a")) == ["Note 0", "Note 1", "Note 3", "Note 6"]
    assert shown_to("b") == ["Note 4"]
    assert [run["reason"] for run in runs(status="cancelled")] == ["throttled"] * 2
    told = api.get(f"/notifications/{late['id']}/explain", recipient="a", expect=200)["steps"]
    assert any("lets no more runs through until" in step["detail"] for step in told)
    counts = api.get("/workflows/flow/versions", expect=200)["items"][0]["counts"][0]
    assert (counts["passed"], counts["throttled"]) == (5, 2)


def test_a_window_carries_on_through_an_edit(api, make_workflow, send, ada, advance, shown_to):
    make_workflow(ONCE, NOTE)
    send(workflow="flow", data={"n": 0})
    advance()
    steps = [{"delay": {"seconds": 0}}, {"throttle": {"seconds": 90, "count": 2}}, NOTE]
    api.patch("/workflows/flow", {"steps": steps}, expect=200)
    for n in (1, 2):
        send(workflow="flow", data={"n": n})
    advance()
    assert shown_to() == ["Note 0", "Note 1"]


def test_windows_go_when_they_end_or_their_person_is_erased(api, make_workflow, send, advance):
    make_workflow(ONCE)
    for who in "abc":
        send({"id": who}, workflow="flow")
        advance()
        advance(25)
    forget_expired()
    assert ThrottleWindow.objects.count() == 2
    api.delete("/recipients/b", expect=204)
    assert ThrottleWindow.objects.get().recipient.external_id == "c"


def test_a_batch_costs_the_same_queries_at_any_size(app, make_workflow, send):
    make_workflow(ONCE)
    costs = []
    for size in (1, 1, 5):
        for n in range(size):
            send({"id": f"{size}-{n}"}, workflow="flow")
        with CaptureQueriesContext(connection) as queries:
            assert advance_batch(app.pk, is_bulk=False)
        costs.append(len(queries))
    assert costs[1] == costs[2]


def test_the_diagram_shows_the_new_steps(app, make_operator, make_workflow, send, ada, advance):
    wait = {"wait": {"event": "paid", "key": "data.n", "seconds": 120}}
    digest = {"seconds": 60, "sliding": True, "max_seconds": 3600, "max_count": 5, "leading": True}
    make_workflow(ONCE, wait, {"digest": digest}, MINUTE)
    for _ in range(2):
        send(workflow="flow", data={"n": 1})
    advance()
    page = f"/admin/workflows/workflow/{Workflow.objects.get().pk}/change/"
    text = make_operator(app, "editor").get(page).text
    for words in (
        *("Let 1 through in 1 minute", "<b>1</b> throttled", "Wait for the event paid"),
        *("<b>1</b> waited", "for at most 1 hour", "At most 5 in each", "The first goes at once"),
    ):
        assert words in text


@pytest.mark.django_db(transaction=True)
def test_two_workers_let_exactly_the_count_through(
    app, make_workflow, send, ada, advance, shown_to
):
    make_workflow({"throttle": {"seconds": 60, "count": 3}}, NOTE)
    for n in range(4):
        send(workflow="flow", data={"n": n})
    race_batches(app)
    advance()
    assert sorted(shown_to()) == ["Note 0", "Note 1", "Note 2"]
