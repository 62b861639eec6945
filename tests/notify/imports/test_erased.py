"""A running import does not undo an erasure."""

from datetime import timedelta

from django.db.models.functions import Now

from core.models import Erasure, Recipient
from notify.imports.erased import ERASED
from notify.imports.runner import run_slice
from notify.privacy.erasure import finish_erasures

FILE = "id,email\nada,new@example.com\n,ADA@example.com\nbob,bob@example.com\n"


def test_rows_of_someone_erased_since_the_upload_are_refused(api, upload):
    def ids():
        return {each["id"] for each in api.get("/recipients", expect=200)["items"]}

    api.put("/recipients/ada", {"email": "ada@example.com"})
    job = upload(FILE)
    api.delete("/recipients/ada", expect=204)
    Recipient.objects.update(erased_at=Now() - timedelta(hours=1))
    finish_erasures()  # It must wait for the import.

    run_slice(int(job["id"]))

    done = api.get(f"/imports/{job['id']}", expect=200)
    assert [(each["row"], each["message"]) for each in done["errors"]] == [(2, ERASED), (3, ERASED)]
    assert ids() == {"bob"}
    finish_erasures()
    assert not Erasure.objects.exists()


def test_a_file_uploaded_after_the_erasure_may_bring_them_back(api, import_file):
    api.put("/recipients/ada", {"email": "ada@example.com"})
    api.delete("/recipients/ada", expect=204)

    assert import_file("id,email\nada,ada@example.com\n")["created"] == 1
