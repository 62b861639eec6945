import io

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from core.models import App, AuditRecord
from notify.events.models import Subscription, TopicGrant
from notify.manifests.documents import dump, load
from notify.manifests.variables import url_variable

MANIFEST = """
app:
  default_preferences: {quiet_hours: {start: 22:00, end: 07:00}}
types:
  - {code: order, name: Orders, channels: [in_app, sms], mandatory: true}
topics:
  - {code: news, public: true}
layouts:
  - {code: plain, html: "<main>{{ content }}</main>"}
templates:
  - code: paid
    type: order
    layout: plain
    sample_data: {day: 2030-01-31}
    locales:
      no: {title: Betalt}
      en:
        title: Paid
        body: |
          Thank you.
          It is on its way.
rules:
  - {code: paid, event_type: order.paid, to: data.user, template: paid}
sources:
  - {code: bus, kafka_topics: [order.*]}
subscriptions:
  - {code: hook, events: [notification.read], url: "https://example.com/x", secret: "${HOOK}"}
"""


@pytest.fixture
def apply(app, tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK", "first-secret")

    def run(text, *options, app="shop"):
        (tmp_path / "notify.yaml").write_text(text)
        output = io.StringIO()
        call_command("apply", tmp_path / "notify.yaml", "--app", app, *options, stdout=output)
        return output.getvalue()

    return run


def export(app="shop", *options):
    output = io.StringIO()
    call_command("export", "--app", app, *options, stdout=output)
    return output.getvalue()


def state():
    return list(App.objects.values_list("revision")), AuditRecord.objects.count()


def test_what_is_applied_works_at_once(api, apply, ada, publish, titles):
    assert apply(MANIFEST).endswith("7 created, 1 updated, 0 unchanged.\n")

    publish(user="ada")

    assert titles() == ["Paid"]
    assert api.get("/templates/paid", expect=200)["sample_data"] == {"day": "2030-01-31"}
    assert api.get("/app", expect=200)["default_preferences"]["quiet_hours"]["start"] == "22:00"
    assert TopicGrant.objects.get().pattern == "order.*"
    assert Subscription.objects.get().account.config["secret"] == "first-secret"
    assert AuditRecord.objects.filter(actor="command:apply", action="rule.create").exists()


def test_applying_again_changes_nothing(apply):
    apply(MANIFEST)
    before = state()

    assert apply(MANIFEST) == apply(export()) == "0 created, 0 updated, 8 unchanged.\n"
    assert state() == before


def test_an_export_makes_the_same_app_and_holds_no_secret(apply, other_app, monkeypatch):
    apply(MANIFEST)
    monkeypatch.setenv("SUBSCRIPTION_HOOK_URL", "https://example.com/y")

    apply(export(), app="other")

    assert export("other") == export()
    assert "secret" not in export()
    assert "          Thank you.\n" in export()


def test_an_export_has_a_variable_for_a_url_and_applying_it_keeps_the_url(apply):
    apply(MANIFEST)

    assert "url: ${SUBSCRIPTION_HOOK_URL}\n" in export()
    apply(export().replace("notification.read", "notification.sent"))
    stored = Subscription.objects.get()
    assert (stored.url, stored.events) == ("https://example.com/x", ["notification.sent"])


def test_a_new_path_is_applied_and_not_printed(apply):
    apply(MANIFEST)
    moved = MANIFEST.replace("example.com/x", "example.com/hunter2")

    shown = apply(moved, "--dry-run") + apply(moved)

    assert "~url changes" in shown and "hunter2" not in shown
    assert Subscription.objects.get().url == "https://example.com/hunter2"


def test_another_app_needs_the_whole_url(apply, other_app):
    apply(MANIFEST)

    with pytest.raises(CommandError, match=r"cannot be applied.\n.*HOOK_URL is not set"):
        apply(export(), "--dry-run", app="other")
    apply(export("shop", "--whole-urls"), app="other")
    assert Subscription.objects.get(app=other_app).url == "https://example.com/x"


def test_a_secret_that_apply_makes_is_printed_once(apply):
    unsigned = MANIFEST.replace(', secret: "${HOOK}"', "")
    assert "whsec_" not in apply(unsigned, "--dry-run")

    shown = apply(unsigned)

    assert Subscription.objects.get().account.config["secret"] in shown
    assert apply(unsigned) == "0 created, 0 updated, 8 unchanged.\n"


def test_a_dry_run_shows_the_difference(apply, monkeypatch):
    apply(MANIFEST)
    before, exported = state(), export()
    monkeypatch.setenv("HOOK", "second-secret")

    shown = apply(MANIFEST.replace("title: Paid", "title: Settled"), "--dry-run").splitlines()

    changed = [" ".join(line.split()) for line in shown if not line.startswith("   ")]
    assert changed == [
        *("update templates/paid", "- title: Paid", "+ title: Settled"),
        *("update subscriptions/hook", "~secret changes"),
        "0 to create, 2 to update, 6 unchanged.",
    ]
    assert (state(), export()) == (before, exported)


def test_an_item_is_replaced_whole_and_others_are_kept(api, apply):
    apply(MANIFEST)

    apply("types: [{code: order}]")

    assert api.get("/types/order", expect=200)["mandatory"] is False
    api.get("/rules/paid", expect=200)


def test_a_draft_beside_the_version_in_use_is_left_alone(api, apply):
    apply(MANIFEST)
    api.patch("/templates/paid", {"locales": {"en": {"title": "Draft"}}}, expect=200)

    assert "Draft" not in export()
    apply(MANIFEST)
    assert api.get("/templates/paid", expect=200)["locales"]["en"] == {"title": "Draft"}


def test_every_mistake_is_named_and_nothing_is_applied(apply, monkeypatch):
    monkeypatch.delenv("HOOK")
    broken = MANIFEST.replace("title: Paid", "title: '{{ a'").replace("to: data", "too: data")
    before = export()

    with pytest.raises(CommandError) as raised:
        apply(
            broken.replace("{code: news, public: true}", "{code: a}\n  - {code: a}")
            + "tempates: []"
        )

    places = [line.split(": ")[:2] for line in str(raised.value).splitlines()[1:]]
    assert [place[0] for place in places] == [
        *("tempates", "topics/a", "templates/paid", "rules/paid", "subscriptions/hook")
    ]
    assert places[3][1] == "too"
    assert "HOOK is not set" in str(raised.value)
    assert export() == before


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "A manifest is a mapping"),
        ("rules: {code: a}", "rules: Must be a list"),
        ("rules: [3]", r"rules\[0\]"),
        ("rules: []\nrules: []", "line 2: .* duplicate key"),
        ("rules:\n\t- a", "line 2: Not valid YAML"),
        ("app: !!python/object/apply:os.getpid []", "line 1: Not valid YAML"),
        ("app: &a [*a]", "nested"),
        ('app: {name: "\\0"}', "NUL"),
        ("app: {name: !!binary AAAA}", "only what JSON can"),
    ],
)
def test_a_malformed_file(apply, text, problem):
    with pytest.raises(CommandError, match=problem):
        apply(text)


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.text(" \n\t#:-a'{|")
WORDS = st.sampled_from(["no", "null", "22:00", "2030-01-31", "1e3", "0o7", "true", "~", "=", "<<"])


@given(st.dictionaries(TEXT | WORDS, TEXT | WORDS | st.lists(TEXT | WORDS, max_size=3), max_size=4))
def test_any_text_survives_an_export(document):
    assert load(dump(document).encode()) == document


def test_similar_codes_have_different_variables():
    assert len({url_variable(code) for code in ("a-b", "a_b", "a.b", "A-b")}) == 4
