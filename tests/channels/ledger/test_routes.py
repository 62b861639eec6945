from datetime import timedelta

import pytest
from django.utils import timezone

from channels.ledger.actions import sweep_events
from channels.ledger.models import ChannelEvent, FrameCounter

JOIN = {
    "platform": "onebot",
    "account": "qq",
    "platform_type": "notice.group_increase",
    "category": "join",
    "channel_id": 5,
    "channel_type": "group",
    "actor_id": "7",
    "actor_role": "owner",
    "created_at": "2026-01-02T00:00:00Z",
}
BUTTON = {"platform": "kook", "platform_type": "message_btn_click", "category": "button"}
HEARTBEAT = {"platform": "onebot", "account": "qq", "platform_type": "heartbeat", "tier": "t1"}


def post(api, *items, expect=201):
    return api.post("/channel-events", {"items": items}, expect=expect)


def types(api, path="/channel-events", **filters):
    return [item["platform_type"] for item in api.get(path, expect=200, **filters)["items"]]


def test_a_posted_row_reads_back_with_a_fixed_summary(api):
    assert post(api, JOIN | {"summary": "Ada wrote: hello"}) == {"counted": 1, "created": 1}

    [row] = api.get("/channel-events", expect=200)["items"]
    assert row == JOIN | {
        "id": row["id"],
        "tier": "t2",
        "channel_id": "5",
        "group_id": None,
        "target_id": None,
        "self_related": False,
        "message_id": None,
        "summary": "Someone joined",
    }


def test_routine_frames_and_repeats_are_only_counted(api):
    once = JOIN | {"id": "e1"}

    assert post(api, HEARTBEAT, HEARTBEAT, once, once) == {"counted": 4, "created": 1}
    assert post(api, once, JOIN) == {"counted": 2, "created": 1}

    counters = api.get("/channel-events/counters", tier="t1", expect=200)["items"]
    assert [(c["platform_type"], c["count"], c["category"]) for c in counters] == [
        ("heartbeat", 2, None)
    ]


@pytest.mark.parametrize("category", ["link", "unknown"])
def test_links_and_unknown_types_get_a_row_whatever_their_tier(api, category):
    assert post(api, HEARTBEAT | {"category": category})["created"] == 1


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("actor_id", "hello there"),
        ("message_id", "https://example.com"),
        ("group_id", "5\n"),
        ("platform_type", "你好"),
        ("category", "gossip"),
        ("flag", "abc"),
    ],
)
def test_text_is_refused_by_name_and_nothing_is_written(api, frame_counts, field, value):
    error = post(api, JOIN, JOIN | {field: value}, expect=400)

    assert list(error["details"]) == [f"items.1.{field}"]
    assert (ChannelEvent.objects.count(), frame_counts()) == (0, {})


@pytest.mark.parametrize("path", ["/channel-events", "/channel-events/counters"])
@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"platform": "kook"}, BUTTON),
        ({"account": "qq"}, JOIN),
        ({"category": "join"}, JOIN),
        ({"tier": "t3"}, BUTTON),
        ({"created_before": "2026-01-02T00:00:00Z"}, JOIN),
        ({"created_after": "2026-01-03T00:00:00Z"}, BUTTON),
    ],
)
def test_both_lists_filter(api, path, filters, expected):
    post(api, JOIN, BUTTON)

    assert types(api, path, **filters) == [expected["platform_type"]]


def test_rows_of_one_moment_page_newest_first_each_once(api):
    post(api, BUTTON, *[JOIN | {"actor_id": str(n)} for n in range(5)])

    actors, token = [], ""
    while token is not None:
        page = api.get("/channel-events", channel_id="5", page_size=2, page_token=token, expect=200)
        actors += [item["actor_id"] for item in page["items"]]
        token = page["next_page_token"]

    assert sorted(actors) == list("01234")
    assert types(api)[0] == BUTTON["platform_type"]


def test_one_app_never_sees_anothers_ledger(api, other_api):
    post(api, JOIN | {"id": "e1"})

    assert types(other_api) == types(other_api, "/channel-events/counters") == []
    assert post(other_api, JOIN | {"id": "e1"})["created"] == 1


@pytest.mark.parametrize(
    ("settings_", "left"),
    [
        ({}, 1),
        ({"channel_event_retention_hours": 1}, 0),
        ({"channel_event_retention_hours": 0}, 2),
        ({"channel_event_sweep_seconds": -1}, 2),
    ],
)
def test_the_sweep_takes_old_rows_and_no_counter(api, configure, frame_counts, settings_, left):
    ages = [timezone.now() - timedelta(hours=hours) for hours in (719, 721)]
    post(api, *[JOIN | {"created_at": age.isoformat()} for age in ages])
    configure(**settings_)

    sweep_events()

    assert ChannelEvent.objects.count() == left
    assert frame_counts() == {JOIN["platform_type"]: 2}


@pytest.mark.parametrize("model", [ChannelEvent, FrameCounter])
def test_an_operator_lists_and_filters_their_own_apps_only(
    app, api, other_api, make_operator, frame_counts, model
):
    post(api, JOIN, BUTTON)
    post(other_api, JOIN | {"account": "their-bot"})
    frame_counts()
    browser, url = make_operator(app, "viewer"), f"/admin/ledger/{model._meta.model_name}/"

    page = browser.get(url, {"platform": "onebot", "q": JOIN["platform_type"]})

    [row] = page.context["cl"].result_list
    assert row.account == "qq"
    assert "their-bot" not in page.text
    assert browser.get(f"{url}{row.pk}/change/").status_code == 200
