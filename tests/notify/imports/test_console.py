"""An upload in the console: its preview, its mapping, and the life of its file."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models.functions import Now

from core.models import Recipient
from notify.imports import runner, tasks
from notify.imports.models import Import, UploadChunk
from notify.preferences.models import Topic, TopicMember

PAGES = "/admin/imports/import"
GERMAN = "Kunde;Anschrift;Stufe\n7;bo@example.com;gold\n8;<b>x</b>;silber\n"
YES = {"confirmed": "yes"}


@pytest.fixture
def editor(app, make_operator):
    return make_operator(app, "editor")


@pytest.fixture
def upload_file(app, editor):
    def send(text, kind="recipients"):
        file = SimpleUploadedFile("a.csv", text.encode())
        form = {"app": app.pk, "kind": kind, "file": file}
        return editor.post(f"{PAGES}/add/", form, follow=True)

    return send


def as_posted(page, **targets):
    """What the page's form posts, with other choices for some headers."""
    form = {}
    for n, column in enumerate(page.context["columns"]):
        form |= {f"{part}_{n}": column[part] for part in ("header", "name")}
        form[f"target_{n}"] = targets.get(column["header"], column["target"])
    return form


def run_newest():
    job = Import.objects.latest("pk")
    runner.run_slice(job.pk)
    job.refresh_from_db()
    return job


def test_a_file_is_mapped_tried_and_then_imported(app, editor, upload_file):
    Topic.objects.create(app=app, code="news")
    page = upload_file(GERMAN)
    assert [c["header"] for c in page.context["columns"]] == ["Kunde", "Anschrift", "Stufe"]
    assert "No header with" in page.context["error"] and "`" not in page.context["error"]
    url = page.request["PATH_INFO"]
    assert editor.post(url, as_posted(page) | {"step": "import"} | YES).status_code == 200
    form = as_posted(page, Kunde="id", Anschrift="email") | {"name_2": "plan", "topic": "news"}

    asked = editor.post(url, form | {"topic": "nwes", "step": "import"})
    assert "There is no topic “nwes” yet" in asked.text
    page = editor.post(url, form)
    first, rejected, _ = page.context["tables"]
    assert first.rows == [["2", "7", "bo@example.com", "Yes", "gold"]]
    assert rejected.rows[0][:2] == [3, "Anschrift"] and "<b>x" not in page.text

    editor.post(url, form | {"step": "dry_run"})
    dry = run_newest()
    assert (dry.created, Recipient.objects.count()) == (1, 0)
    for shown in (f"{PAGES}/", f"{PAGES}/{dry.pk}/change/"):
        assert "Dry run: Completed" in editor.get(shown).text
    assert "would be created: 1" in editor.post(f"{PAGES}/{dry.pk}/do/real/").text
    for _ in range(2):
        editor.post(f"{PAGES}/{dry.pk}/do/real/", YES)

    assert run_newest().created == 1 and Import.objects.count() == 2
    person = TopicMember.objects.get().recipient
    assert (person.external_id, person.attributes) == ("7", {"plan": "gold"})


def test_what_is_chosen_is_what_is_read(editor, upload_file):
    page = upload_file("id,Email,Mail,Level\n1,a@example.com,b@example.com,unsubscribed\n")
    form = as_posted(page, Email="ignore") | {"step": "import"}
    assert "Import a.csv" in editor.post(page.request["PATH_INFO"], form).text
    editor.post(page.request["PATH_INFO"], form | YES)

    job, person = run_newest(), Recipient.objects.get()
    assert job.options["columns"] == {"Email": "ignore", "Mail": "attributes.mail"}
    assert (person.email, person.attributes["mail"]) == ("", "b@example.com")


def test_two_columns_of_one_meaning_can_be_told_apart(editor, upload_file):
    page = upload_file("Email,E-mail\na@example.com,b@example.com\n")
    assert "could each be the email" in page.context["error"]
    page = editor.post(page.request["PATH_INFO"], as_posted(page, Email="ignore"))
    assert page.context["tables"][0].rows == [["2", "b@example.com", "b@example.com"]]


def test_the_options_reach_the_import(ada, editor, upload_file):
    page = upload_file("email,name,since\nada@example.com,Named,01/02/2026\n")
    assert "“Date order”" in page.text
    form = as_posted(page) | {"step": "import", "overwrite": "on", "date_order": "mdy"} | YES
    editor.post(page.request["PATH_INFO"], form)
    job = run_newest()

    ada.refresh_from_db()
    assert (ada.name, ada.attributes["since"]) == ("Named", "2026-01-02")
    assert job.file_kept_until is None and not UploadChunk.objects.exists()


@pytest.mark.parametrize("end", ["time", "erasure", "button"])
def test_the_file_is_kept_after_an_error_but_not_for_good(api, ada, editor, upload_file, end):
    page = upload_file("email\nada@example.com\nnot an address\n")
    editor.post(page.request["PATH_INFO"], {"step": "import"} | YES)
    job = run_newest()
    tasks.forget_old_imports()
    assert "The file is kept until" in editor.get(f"{PAGES}/{job.pk}/change/").text
    assert "ada@example.com" in editor.get(f"{PAGES}/{job.pk}/review/").text
    upload_file("email\nada@example.com\n")

    if end == "time":
        Import.objects.update(file_kept_until=Now() - timedelta(hours=1))
        tasks.forget_old_imports()
    elif end == "erasure":
        api.delete("/recipients/ada", expect=204)
    else:
        for each in Import.objects.all():
            assert editor.post(f"{PAGES}/{each.pk}/do/drop/", YES).status_code == 302

    assert not UploadChunk.objects.exists() and Import.objects.get() == job
    assert "no longer kept" in editor.get(f"{PAGES}/{job.pk}/review/", follow=True).text


def test_an_erasure_during_a_dry_run_drops_its_file_at_the_end(api, ada, editor, upload_file):
    editor.post(upload_file("email\nada@example.com\n").request["PATH_INFO"], {"step": "dry_run"})
    api.delete("/recipients/ada", expect=204)
    assert run_newest().status == "completed" and not UploadChunk.objects.exists()


def test_only_the_apps_editors_see_the_file(app, other_app, make_operator, upload_file):
    url, job = upload_file(GERMAN).request["PATH_INFO"], Import.objects.get()
    viewer = make_operator(app, "viewer")
    assert viewer.get(f"{PAGES}/add/").status_code == 403
    assert "Not started" in viewer.get(f"{PAGES}/{job.pk}/change/").text
    for client in (viewer, make_operator(other_app, "manager")):
        assert client.get(url).status_code == 404
        assert client.post(f"{PAGES}/{job.pk}/do/drop/", YES).status_code == 404


@pytest.mark.extra
@pytest.mark.django_db(transaction=True)
def test_an_editor_corrects_a_mapping_in_a_browser(app, open_console, barriers):
    page = open_console("imports/import/add/")
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": GERMAN.encode()}
    page.set_input_files("[type=file]", file)
    page.get_by_role("button", name="Upload and look at it").click()
    page.get_by_label("Kunde", exact=True).select_option(label="Id")
    page.get_by_label("Anschrift", exact=True).select_option(label="Email")
    page.get_by_role("button", name="Read it again").click()
    page.get_by_role("cell", name="bo@example.com").wait_for()
    page.set_viewport_size({"width": 375, "height": 800})
    assert barriers(page) == []

    page.get_by_role("button", name="Dry run").click()
    page.get_by_text("The dry run has started.").wait_for()
    run_newest()
    page.get_by_role("button", name="Import for real").click()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_text("The import has started.").wait_for()
    assert run_newest().created == Recipient.objects.count() == 1


@pytest.mark.parametrize(("typed", "code"), [("Kunden Brief", "kunden-brief"), ("新闻", "news")])
def test_a_typed_topic_name_becomes_a_code(app, editor, upload_file, typed, code):
    Topic.objects.create(app=app, code="news", name="新闻")
    page = upload_file("email\nbo@example.com\n")
    editor.post(page.request["PATH_INFO"], as_posted(page) | {"topic": typed, "step": "dry_run"})
    job = run_newest()
    assert (job.options["topic"], job.subscribed) == (code, 1)


@pytest.mark.parametrize("wrong", [{"topic": "促销 2030"}, {"encoding": "none"}])
def test_an_options_error_replaces_the_green_banner(editor, upload_file, wrong):
    page = upload_file("email\nbo@example.com\n")
    assert "import-verdict tone-ok" in page.text
    page = editor.post(page.request["PATH_INFO"], as_posted(page) | wrong | {"step": "dry_run"})
    ((problem,),) = page.context["form"].errors.values()
    assert problem in page.text.partition('class="import-column"')[0]
    assert "import-verdict tone-ok" not in page.text
