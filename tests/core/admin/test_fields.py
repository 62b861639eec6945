"""The server's side of the shared fields, their routes, and the page that asks first."""

import json

import pytest
from django import forms
from django.http import QueryDict
from django.utils import timezone

from core.admin.confirmation import confirm
from core.admin.forms import show_problems
from core.admin.widgets import ListField, PickerField, ValuesField
from core.admin.widgets.codes import code_from
from core.admin.widgets.sources import MAX_OPTIONS, SOURCES
from core.errors import Invalid
from core.schemas import parse
from notify.console import pickers  # noqa: F401
from notify.preferences.models import Topic
from notify.segments.models import Segment
from notify.segments.schemas import SegmentIn
from notify.segments.wording import describe

OPTIONS = "/admin/widgets/options"
ACTIVE = {"field": "active", "op": "eq", "value": True}


@pytest.fixture
def editor(app, make_operator):
    return make_operator(app, "editor")


class Sample(forms.Form):
    topics = PickerField("topics", many=True, required=False)
    words = ListField(required=False)
    data = ValuesField(required=False)


def sample(app, query, **initial):
    form = Sample(QueryDict(query), initial=initial)
    form.app_id = app.pk
    return form


def test_a_picker_takes_only_what_its_app_has_or_what_it_held(app, other_app):
    Topic.objects.create(app=app, code="news")
    Topic.objects.create(app=other_app, code="theirs")

    good = sample(app, "topics=news&topics=gone&words=a&words=a", topics=["gone"])

    assert good.is_valid()
    assert good.cleaned_data == {"topics": ["news", "gone"], "words": ["a"], "data": {}}
    assert sample(app, "topics=theirs").errors == {
        "topics": ["This app has no “theirs”. Choose from the list."]
    }


@pytest.mark.parametrize("query", ["topics=%00", "data=[1]", "data={", "data=" + "[" * 5000])
def test_a_broken_value_is_refused_and_the_form_still_shows(app, query):
    form = sample(app, query)

    assert list(form.errors) == [query.partition("=")[0]]
    assert "<notify-values" in str(form["data"])


def test_every_kind_is_searched_within_the_operators_app(
    app, other_app, editor, client, make_recipient, make_template, make_account, start_broadcast
):
    for each, name in ((app, "ours"), (other_app, "theirs")):
        Topic.objects.create(app=each, code=f"{name}-1", name="Spring news")
        Segment.objects.create(app=each, code=f"{name}-2", filter=ACTIVE)
        make_template(f"{name}-3", app=each)
        make_account(app=each, code=f"{name}-4")
        make_recipient(f"{name}-5", app=each, name="Ada", attributes={name: {"size": 1}})
    start_broadcast(name="Ours, in May")

    def found(kind, text):
        answer = editor.get(f"{OPTIONS}/{kind}/", {"app": app.pk, "q": text})
        return [option["label"] for option in answer.json()["options"]]

    assert {kind: labels for kind in SOURCES if (labels := found(kind, "OURS"))} == {
        "topics": ["Spring news"],
        "all-topics": ["Spring news"],
        "segments": ["ours-2"],
        "templates": ["ours-3"],
        "accounts": ["ours-4"],
        "people": ["Ada"],
        "attributes": ["ours.size"],
        "broadcasts": ["Ours, in May"],
    }
    assert [kind for kind in SOURCES if found(kind, "theirs")] == []
    for app_id in (other_app.pk, "", "9" * 30):
        assert editor.get(f"{OPTIONS}/topics/", {"app": app_id}).status_code == 403
        assert editor.post(f"/admin/widgets/filter/count/?app={app_id}").status_code == 403
    assert client.get(f"{OPTIONS}/topics/", {"app": app.pk}).status_code == 302


def test_the_exact_code_comes_first_in_a_list_that_is_cut(app, editor):
    Topic.objects.bulk_create(Topic(app=app, code=f"a{n}-news") for n in range(MAX_OPTIONS + 5))
    Topic.objects.create(app=app, code="news")

    answer = editor.get(f"{OPTIONS}/topics/", {"app": app.pk, "q": "news"}).json()

    assert (answer["options"][0]["value"], len(answer["options"])) == ("news", MAX_OPTIONS)
    assert answer["has_more"]


@pytest.mark.parametrize(
    ("filter", "text"),
    [
        (ACTIVE, "2 people match now."),
        ({"and": [ACTIVE, {"not": {"field": "email", "op": "eq"}}]}, "Condition 2: Give a value."),
        ({"field": "attributes.", "op": "exists"}, "Condition 1: Choose an attribute."),
        (
            {"field": "opened_at", "op": "within_days", "value": 0},
            "Condition 1: Enter a whole number of days, from 1 to 36500.",
        ),
        ({"and": [ACTIVE] * 101}, "A filter may have at most 100 comparisons."),
    ],
)
def test_the_count_says_how_many_or_why_not(app, editor, make_people, filter, text):
    make_people(2)

    answer = editor.post(f"/admin/widgets/filter/count/?app={app.pk}", filter, "application/json")

    assert answer.json()["text"] == text


def test_a_filter_is_described_with_names_and_local_times(app):
    Topic.objects.create(app=app, code="news", name="Spring news")
    either = [
        {"not": {"field": "topic", "op": "eq", "value": "news"}},
        {"not": {"field": "phone", "op": "exists", "value": False}},
        {"not": {"field": "attributes.seats", "op": "gt", "value": 3}},
    ]
    added = {"field": "created_at", "op": "lt", "value": "2030-01-31T01:00:00Z"}

    with timezone.override("Asia/Shanghai"):
        words = describe({"and": [{"or": either}, added]}, app.pk)

    start = "(Topics do not include Spring news or Phone is set or not (seats is more than 3))"
    assert words.startswith(f"{start} and Added is before ")
    assert "09:00" in words


def test_codes_are_made_from_names(app, other_app, editor):
    Segment.objects.create(app=other_app, code="spring-news", filter=ACTIVE)

    def add(**fields):
        form = {"app": app.pk, "filter": json.dumps(ACTIVE), **fields}
        return editor.post("/admin/segments/segment/add/", form)

    for name in ("Spring news!", "Spring News", "春季新闻"):
        add(name=name)

    made = Segment.objects.filter(app=app).order_by("pk").values_list("code", flat=True)
    assert list(made) == ["spring-news", "spring-news-2", "segment"]
    assert "Give a name or a code." in add().text
    assert "with no spaces, such as spring-news." in add(code="a b").text
    assert code_from("Zoë's café " + "x" * 80) == "zoes-cafe-" + "x" * 40


def test_problems_reach_their_fields_without_paths():
    form = Sample({})
    with pytest.raises(Invalid) as refused:
        parse(SegmentIn, {"code": "a", "name": "n" * 256, "filter": ACTIVE})
    problems = {"audience.topics.1": ["No such topic."], "data.link_url": ["Must be an object."]}

    show_problems(
        form, Invalid.fields(refused.value.details | problems), {"audience.topics": "topics"}
    )

    assert form.errors == {
        "__all__": ["Name: Use at most 255 characters."],
        "topics": ["Item 2: No such topic."],
        "data": ["Link url: This must be a group of values."],
    }


def test_asking_first_repeats_the_request(rf, admin_user):
    def ask(request):
        request.user = admin_user
        return confirm(request, "Cancel <b>?", touches=["Two entries"], button="Cancel them")

    asked = rf.post("/admin/x/?a=1", {"id": [1, 2]}, headers={"Referer": "https://elsewhere.test/"})
    page = ask(asked).render().text

    assert "<h2>Cancel &lt;b&gt;?</h2>" in page
    assert 'action="/admin/x/?a=1"' in page
    assert page.count('name="id"') == 2
    assert "elsewhere.test" not in page
    assert ask(rf.get("/", {"confirmed": "yes"})) is not None
    assert ask(rf.post("/", {"confirmed": "yes"})) is None


def test_scripts_get_their_texts_in_the_operators_language(editor):
    texts = editor.get("/admin/widgets/texts/", headers={"Accept-Language": "zh-hans"}).json()

    assert texts["catalog"]["Reset filters"] != "Reset filters"
