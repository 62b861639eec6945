from datetime import timedelta

import pytest
from django.db import OperationalError
from django.db.models.functions import Now

from channels.models import Suppression
from core.models import Recipient
from notify.imports import report, runner, tasks, uploads
from notify.imports.models import Import, UploadChunk
from notify.preferences.models import Topic, TopicMember

COUNTS = ("created", "updated", "unchanged", "suppressed", "rejected", "warned")


def counts(job):
    return {name: job[name] for name in COUNTS if job[name]}


def stored(*fields):
    return list(Recipient.objects.order_by("external_id").values_list("external_id", *fields))


def numbered(count):
    return "id,email\n" + "".join(f"u{n},u{n}@example.com\n" for n in range(count))


@pytest.fixture
def small_slices(monkeypatch, configure):
    """Each slice is one batch of ten rows, from a file in many chunks."""
    monkeypatch.setattr(runner, "BATCH_ROWS", 10)
    monkeypatch.setattr(runner, "WORK_PER_CATCH_UP", 0)
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 100)
    configure(loop_time_limit_seconds=1e-9)


def make_due():
    Import.objects.update(due_at=Now() - timedelta(seconds=1))


def test_an_upload_answers_at_once_and_a_worker_imports_it(api, upload):
    job = upload("User ID,Name,Mobile,Plan\n1,Ada,415-555-2671,pro\n2,Bob,12,\n", country="US")
    assert (job["status"], stored()) == ("running", [])

    tasks.run_import(int(job["id"]))

    job = api.get(f"/imports/{job['id']}", expect=200)
    assert (job["status"], counts(job)) == ("completed", {"created": 2, "warned": 1})
    assert [(error["row"], error["column"]) for error in job["warnings"]] == [(3, "Mobile")]
    assert job["columns"][3] == {"header": "Plan", "read_as": "attributes.plan"}
    assert stored("name", "phone", "attributes") == [
        ("1", "Ada", "+14155552671", {"plan": "pro"}),
        ("2", "Bob", "", {}),
    ]
    assert not UploadChunk.objects.exists()
    assert api.get("/imports", expect=200)["items"] == [job]


def test_one_email_in_two_spellings_is_one_recipient(import_file):
    job = import_file("email,name,plan\nAda@Example.COM ,Ada,\nada@example.com,,pro\n")
    assert counts(job) == {"created": 1, "unchanged": 1}
    assert stored("name", "attributes") == [("ada@example.com", "Ada", {"plan": "pro"})]


def test_an_empty_cell_keeps_the_stored_value(import_file, make_recipient):
    make_recipient("7", name="Ada", email="Ada@example.com", active=False, attributes={"a": 1})
    job = import_file("email,name,active,a,b\nada@example.com,,,,2\n")
    assert counts(job) == {"updated": 1}
    assert stored("name", "active", "attributes") == [("7", "Ada", False, {"a": 1, "b": "2"})]

    assert counts(import_file("id,active\n7,yes\n8,no\n")) == {"updated": 1, "created": 1}
    assert stored("active") == [("7", True), ("8", False)]


def test_an_email_that_two_recipients_share_needs_an_id(import_file, make_recipient):
    make_recipient("1", email="home@example.com")
    make_recipient("2", email="home@example.com")
    job = import_file("email,name\nhome@example.com,Ada\n")
    assert counts(job) == {"rejected": 1}
    assert "Several recipients" in job["errors"][0]["message"]


def test_importing_twice_changes_nothing(import_file):
    content = "email,name,status\na@example.com,A,subscribed\nb@example.com,B,unsubscribed\n"
    assert counts(import_file(content, topic="news")) == {"created": 2}
    before = list(Recipient.objects.extra(select={"place": "ctid::text"}).order_by("pk").values())
    assert counts(import_file(content, topic="news")) == {"unchanged": 2}
    after = list(Recipient.objects.extra(select={"place": "ctid::text"}).order_by("pk").values())
    assert after == before
    members = TopicMember.objects.values_list("recipient__external_id", flat=True)
    assert list(members) == ["a@example.com"]


def test_a_status_suppresses_the_stored_address_where_the_row_has_none(import_file, make_recipient):
    make_recipient("ada", email="ada@example.com")
    import_file("id,status\nada,Cleaned\n")
    assert list(Suppression.objects.values_list("address", "reason")) == [
        ("ada@example.com", "bounce")
    ]


def test_a_rejected_row_still_suppresses_the_one_who_left(import_file, make_recipient):
    make_recipient("ada", email="ada@example.com")
    for twin in ("one", "two"):
        make_recipient(twin, email="twins@example.com")
    job = import_file(
        "id,email,name,status\n"
        "ada,ada@,,bounced\n"
        "#REF!,bob@example.com,,unsubscribed\n"
        ",twins@example.com,,unsubscribed\n"
        "nobody,x,,unsubscribed\n"
        "#REF!,cy@example.com,,subscribed\n"
    )
    assert counts(job) == {"rejected": 5, "suppressed": 3}
    assert "opt-out counts" in job["errors"][0]["message"]
    assert set(Suppression.objects.values_list("address", "reason")) == {
        ("ada@example.com", "bounce"),
        ("bob@example.com", "unsubscribe"),
        ("twins@example.com", "unsubscribe"),
    }


def test_a_suppression_list_makes_no_recipients(import_file):
    content = "address,reason\na@example.com,bounced\n+14155552671,stop\nb@example.com,\nc@,\n"
    job = import_file(content, kind="suppressions")
    assert (counts(job), stored()) == ({"suppressed": 3, "rejected": 1}, [])
    assert set(Suppression.objects.values_list("channel", "address", "reason")) == {
        ("email", "a@example.com", "bounce"),
        ("sms", "+14155552671", "stop"),
        ("email", "b@example.com", "manual"),
    }


def test_a_dry_run_counts_and_changes_nothing(import_file, make_recipient):
    make_recipient("1", name="Old")
    job = import_file(
        "id,name,email,status\n1,New,,\n2,B,b@example.com,bounced\n", dry_run="true", topic="news"
    )
    assert counts(job) == {"created": 1, "updated": 1, "suppressed": 1}
    assert stored("name") == [("1", "Old")]
    assert not Suppression.objects.exists() and not Topic.objects.exists()


def test_another_app_is_neither_matched_nor_shown(
    import_file, other_app, other_api, make_recipient
):
    make_recipient("theirs", app=other_app, email="ada@example.com")
    job = import_file("email,name\nada@example.com,Ada\n")
    assert stored("name") == [("ada@example.com", "Ada"), ("theirs", "")]
    other_api.get(f"/imports/{job['id']}", expect=404)
    other_api.post(f"/imports/{job['id']}/cancel", expect=404)


def test_an_unreadable_file_fails_with_the_cause(import_file):
    job = import_file("name,city\nAda,Paris\n")
    assert job["status"] == "failed"
    assert "No header with an `id` or `email` column" in job["error_message"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("country", "Narnia"),
        ("kind", "pets"),
        ("columns", "{"),
        ("columns", '{"Handy": "fone"}'),
        ("encoding", "rot13"),
        ("topic", "a\x00"),
        ("date_order", "dym"),
        ("decimal_mark", ";"),
        ("contry", "DE"),
    ],
)
def test_a_wrong_option_is_named(upload, field, value):
    assert field in upload("id\n1\n", expect=400, **{field: value})["details"]
    assert not Import.objects.exists()


def test_a_missing_empty_or_oversized_file_is_refused(api, upload, monkeypatch):
    assert "file" in api.post("/imports", {}, expect=400)["details"]
    assert "empty" in upload("", expect=400)["message"]
    monkeypatch.setattr(uploads, "MAX_FILE_BYTES", 3)
    upload("id\n1\n", expect=413)
    assert not Import.objects.exists()


@pytest.mark.usefixtures("small_slices")
def test_a_batch_that_fails_is_tried_again_and_counted_once(api, upload, monkeypatch):
    job_id = int(upload(numbered(35) + "x,bad\n")["id"])
    assert runner.run_slice(job_id)
    write_batch = runner.write_batch

    def write_and_fail(*arguments):
        write_batch(*arguments)
        raise OperationalError

    monkeypatch.setattr(runner, "write_batch", write_and_fail)
    assert not runner.run_slice(job_id)
    assert "OperationalError" in api.get(f"/imports/{job_id}", expect=200)["error_message"]
    assert (len(stored()), runner.due_imports().count()) == (10, 0)

    monkeypatch.setattr(runner, "write_batch", write_batch)
    make_due()
    while runner.run_slice(job_id):
        pass
    job = api.get(f"/imports/{job_id}", expect=200)
    assert (counts(job), job["error_message"]) == ({"created": 35, "rejected": 1}, None)
    assert job["errors"][0]["row"] == 37


def test_a_file_that_keeps_killing_its_worker_is_given_up(upload, monkeypatch):
    job_id = int(upload(numbered(1))["id"])

    def die(*arguments):
        raise SystemExit

    monkeypatch.setattr(runner, "write_batch", die)
    for _ in range(runner.MAX_TRIES):
        with pytest.raises(SystemExit):
            runner.run_slice(job_id)
        assert not runner.run_slice(job_id)  # The dead worker's lease still holds.
        make_due()
    runner.run_slice(job_id)
    assert Import.objects.get().status == "failed"


@pytest.mark.usefixtures("small_slices")
def test_cancelling_stops_a_running_import_and_keeps_what_is_written(api, upload, monkeypatch):
    job_id = int(upload(numbered(35))["id"])
    runner.run_slice(job_id)
    read_rows = runner.read_rows

    def cancel_meanwhile(*arguments):
        api.post(f"/imports/{job_id}/cancel", expect=200)
        return read_rows(*arguments)

    monkeypatch.setattr(runner, "read_rows", cancel_meanwhile)
    assert not runner.run_slice(job_id)
    assert (len(stored()), Import.objects.get().status) == (10, "failed")
    api.post(f"/imports/{job_id}/cancel", expect=409)


def test_rows_and_kept_errors_have_limits(import_file, monkeypatch):
    monkeypatch.setattr(runner, "MAX_ROWS", 5)
    monkeypatch.setattr(report, "MAX_KEPT_ERRORS", 2)
    job = import_file("email\na\nb\nc\n" + "a@example.com\n" * 3)
    assert (job["status"], job["rejected"], len(job["errors"])) == ("failed", 3, 2)
    assert "more than 5 rows" in job["error_message"]


@pytest.mark.parametrize("size", [1, 300])
def test_a_batch_costs_the_same_queries_whatever_its_size(size, upload, django_assert_num_queries):
    job_id = int(upload(numbered(size))["id"])
    with django_assert_num_queries(24):
        runner.run_slice(job_id)


@pytest.mark.usefixtures("small_slices")
def test_a_job_that_the_last_release_left_half_done_opens_and_finishes(
    app, api, upload, make_operator
):
    job_id = int(
        upload("email,paid\n" + "".join(f'u{n}@example.com,"{n},5"\n' for n in range(25)))["id"]
    )
    options = dict.fromkeys(["country", "encoding", "sheet"])
    options |= {"kind": "recipients", "topic": "news", "columns": {}, "dry_run": False}
    Import.objects.update(options=options, rows_read=20, created=20)
    assert api.get(f"/imports/{job_id}", expect=200)["overwrite"] is False
    page = make_operator(app, "viewer").get(f"/admin/imports/import/{job_id}/change/")
    assert page.status_code == 200

    while runner.run_slice(job_id):
        pass

    job = api.get(f"/imports/{job_id}", expect=200)
    assert (job["status"], counts(job), job["subscribed"]) == ("completed", {"created": 25}, 5)
    assert stored("attributes")[0] == ("u20@example.com", {"paid": "20.5"})


def test_the_result_names_the_encoding_and_shows_rows_as_read(import_file):
    content = (
        "id,name\n" + "".join(f"{n},Bob\n" for n in range(6)) + "7,Иван Петров\n8,Ольга Смирнова\n"
    )
    job = import_file(content.encode("cp1251"))
    assert job["encoding"] == "cp1251"
    assert [row["name"] for row in job["sample"]] == [*["Bob"] * 3, "Иван Петров", "Ольга Смирнова"]
    assert job["sample"][-1] == {"row": 9, "id": "8", "name": "Ольга Смирнова", "attributes": {}}


def test_old_imports_are_forgotten(import_file):
    old, recent = import_file(numbered(1)), import_file(numbered(1))
    Import.objects.filter(pk=old["id"]).update(finished_at=Now() - timedelta(days=31))
    tasks.forget_old_imports()
    assert Import.objects.get().pk == int(recent["id"])


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_repeated_person_with_other_values_is_warned_of(import_file, dry_run):
    rows = [
        "email;name;plan",
        "anna@example.com;Anna Müller;gold",
        " ANNA@example.com ;Anna M;",
        "bo@example.com;Bo;",
        "BO@example.com;Bo;gold",
        "anna@example.com;;free",
    ]
    job = import_file("\n".join(rows), dry_run=dry_run)

    assert job["warned"] == 2
    assert [(each["row"], each["message"]) for each in job["warnings"]] == [
        (3, "Row 2 is the same person, but differs in `name`. Row 3 wins."),
        (6, "Row 2 is the same person, but differs in 'plan'. Row 6 wins."),
    ]
