from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from notify.privacy.tenants.erasure import finish_tenant_erasures
from notify.workflows.definitions.actions import export_workflow, put_workflow
from notify.workflows.models import EventArrival, OpenDigest, ThrottleWindow
from notify.workflows.schemas import WorkflowIn
from tests.notify.workflows.steps import GATHER, LISTED, NOTE
from tests.notify.workflows.test_digests import race_batches


def digest(**settings):
    return {"digest": {"seconds": 60, **settings}}


@pytest.fixture
def trigger(send, ada, advance):
    """All of them reach the first step in one batch."""

    def run(*numbers, **fields):
        for n in numbers:
            send(workflow="flow", data={"n": n}, **fields)
        advance()

    return run


def test_a_sliding_digest_closes_after_a_lull_or_at_its_limit(
    make_workflow, trigger, advance, runs, shown_to
):
    make_workflow(digest(sliding=True, max_seconds=150), LISTED)
    for n in range(2):
        trigger(n)
        advance(40)
    assert shown_to() == []
    assert len({run["wake_at"] for run in runs()}) == 1
    advance(20)
    assert shown_to() == ["2: 0 1"]
    for n in range(4):
        trigger(n)
        advance(40)
    assert shown_to()[1:] == ["4: 0 1 2 3"]


def test_a_full_digest_goes_at_once_and_the_rest_start_the_next(
    make_workflow, trigger, advance, shown_to
):
    make_workflow(digest(max_count=3), LISTED)
    trigger(0, 1)
    advance(50)
    trigger(2, 3, 4, 5, 6)
    assert shown_to() == ["3: 0 1 2", "3: 3 4 5"]
    advance(50)
    trigger(7, 8)
    assert (shown_to()[2:], OpenDigest.objects.count()) == (["3: 6 7 8"], 0)


def test_a_cancelled_trigger_does_not_fill_a_digest(api, make_workflow, trigger, shown_to):
    make_workflow(digest(max_count=2), LISTED)
    trigger(0, cancel_key="k")
    api.post("/workflow-runs/cancel", {"cancel_key": "k"}, expect=200)
    trigger(1)
    trigger(2)
    assert shown_to() == ["2: 1 2"]


def test_with_leading_the_first_goes_at_once_and_only_once(
    make_workflow, trigger, advance, shown_to
):
    make_workflow(digest(leading=True, max_count=2), LISTED)
    trigger(0, 1)
    assert shown_to() == ["1: 0"]
    trigger(2)
    trigger(3)
    assert shown_to() == ["1: 0", "2: 1 2"]
    advance(60)
    trigger(4)
    advance(60)
    assert shown_to()[2:] == ["1: 3", "1: 4"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"sliding": True}, "`sliding` needs `max_seconds`"),
        ({"max_seconds": 90}, "`max_seconds` goes with `sliding`"),
        ({"sliding": True, "max_seconds": 30}, "at least `seconds`"),
        ({"seconds": None, "at": "09:00", "sliding": True}, "`sliding` goes with `seconds`"),
        ({"max_count": 0}, "max_count"),
        ({"preference": "coment"}, "no type 'coment'"),
        ({"preference": True}, "nobody would be offered the choice"),
    ],
)
def test_settings_that_do_not_fit_are_refused(make_workflow, settings, words):
    assert words in make_workflow(digest(**settings), LISTED, expect=400)["message"]


def test_edits_do_not_split_an_open_digest(api, make_workflow, trigger, advance, shown_to):
    make_workflow(GATHER, LISTED)
    trigger(0)
    unused = {"if": "data.never", "digest": {"seconds": 5}}
    for n, steps in enumerate(
        [
            [unused, GATHER, LISTED],
            [unused, digest(seconds=90) | {"name": "all"}, LISTED],
            [digest(seconds=30) | {"name": "all"}, unused, LISTED],
        ],
        start=1,
    ):
        api.patch("/workflows/flow", {"steps": steps}, expect=200)
        trigger(n)
    advance(60)
    assert shown_to() == ["4: 0 1 2 3"]


@pytest.mark.parametrize("preference", [True, "comment"])
def test_people_choose_at_once_daily_or_weekly(
    api, as_recipient, make_template, make_workflow, send, advance, runs, shown_to, preference
):
    api.post("/types", {"code": "comment"}, expect=201)
    make_template("comments", {"title": "{{ event_count }} new"}, type="comment")
    comments = {"send": {"template": "comments", "channels": ["in_app"]}}
    make_workflow(digest(preference=preference), comments)
    choices = {
        "now": {"frequency": "at_once"},
        "daily": {"frequency": "daily", "at": "07:30"},
        "weekly": {"frequency": "weekly", "at": "18:00", "weekdays": ["fri"]},
    }
    for who in (*choices, "unset"):
        api.put(f"/recipients/{who}", {"timezone": "Asia/Tokyo"})
    for who, choice in choices.items():
        body = {"types": {"comment": {"digest": choice}}}
        as_recipient(who).put("/preferences", body, expect=200)
    send([*choices, "unset"], workflow="flow", data={"n": 1})
    advance()

    ends = {
        run["recipient"]: datetime.fromisoformat(run["wake_at"]).astimezone(ZoneInfo("Asia/Tokyo"))
        for run in runs(status="gathering")
    }
    assert shown_to("now") == ["1 new"]
    assert (f"{ends['daily']:%H:%M}", f"{ends['weekly']:%a %H:%M}") == ("07:30", "Fri 18:00")
    assert ends["unset"] <= datetime.now(UTC) + timedelta(seconds=60)
    available = as_recipient("now").get("/preferences", expect=200)["available"]["types"]
    assert [each["code"] for each in available if each["offers_digest"]] == ["comment"]


def test_tenants_are_never_mixed(api, make_workflow, trigger, advance, runs, shown_to):
    api.put("/tenants/acme", {"attributes": {"plan": "pro"}})
    pro = NOTE | {"if": "tenant and tenant.attributes.plan == 'pro'"}
    make_workflow({"throttle": {"seconds": 60, "count": 2}}, GATHER, LISTED, pro)
    for first, tenant in [(0, "acme"), (3, "globex"), (6, None), (9, "gone")]:
        trigger(first, first + 1, first + 2, tenant=tenant, cancel_key="k")
    body = {"cancel_key": "k", "tenant": "gone"}
    assert api.post("/workflow-runs/cancel", body, expect=200)["cancelled"] == 2
    advance(60)
    assert sorted(shown_to()) == ["2: 0 1", "2: 3 4", "2: 6 7", "Note 0"]
    assert [run["tenant"] for run in runs(tenant="globex")] == ["globex"] * 3


def test_a_deleted_tenant_leaves_no_window_and_no_arrival(api, make_workflow, trigger, publish):
    wait = {"wait": {"event": "order.paid", "key": "data.n", "seconds": 0}}
    make_workflow({"throttle": {"seconds": 60}}, wait, GATHER)
    for tenant in ("acme", "globex"):
        trigger(0, tenant=tenant)
        publish(n=0, tenant=tenant)
    api.delete("/tenants/acme")
    finish_tenant_erasures()
    for model in (ThrottleWindow, EventArrival):
        assert model.objects.get().tenant == "globex"
    assert OpenDigest.objects.count() == 1


def test_the_new_steps_are_exported_as_they_are_applied(app):
    steps = [
        {"wait": {"event": "paid", "key": "data.n", "event_key": "subject", "seconds": 5}},
        {"throttle": {"seconds": 60, "count": 2, "key": "data.n"}},
        digest(sliding=True, max_seconds=90, max_count=5, leading=True, preference="general"),
    ]
    stored = put_workflow(app, WorkflowIn.model_validate({"code": "flow", "steps": steps}))
    exported = export_workflow(stored)
    assert exported["steps"] == steps
    assert put_workflow(app, WorkflowIn.model_validate(exported)).version == 1


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("settings", "shown"),
    [({"max_count": 3}, ["1: 3", "3: 0 1 2"]), ({"leading": True}, ["1: 0", "3: 1 2 3"])],
)
def test_two_workers_keep_to_the_count_and_to_one_leader(
    app, make_workflow, send, ada, advance, shown_to, settings, shown
):
    make_workflow(digest(**settings), LISTED)
    for n in range(4):
        send(workflow="flow", data={"n": n})
    race_batches(app)
    advance(60)
    assert sorted(shown_to()) == shown
