import json
import stat
from io import StringIO
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest
import requests
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection

from config.launcher.postgres import Postgres
from core.encryption import EncryptedField
from core.models import App, Recipient
from core.redis import heartbeats
from core.redis.client import end_cooldown
from notify.backups.restore import queries
from outbox.models import Pause
from tests.fixtures.assets import image_bytes, post_image
from tests.stack import Api, wait_for

pytestmark = pytest.mark.django_db(transaction=True)

AWKWARD = "订单\t17\n\\.\n\\N"
# A restore seals the secrets anew, and pauses each app, which gives it a new revision.
RENEWED = {"outbox_pause", "core_app.revision"}


def run(*arguments):
    call_command(*map(str, arguments), stdout=StringIO(), stderr=StringIO())


def contents(fetch):
    sealed = {
        f"{model._meta.db_table}.{field.column}"
        for model in apps.get_models()
        for field in model._meta.fields
        if isinstance(field, EncryptedField)
    }
    found = {}
    for table, columns in queries.rows("list_tables"):
        kept = [f'"{name}"' for name in columns if f"{table}.{name}" not in RENEWED | sealed]
        if table not in RENEWED:
            found[table] = fetch(f"SELECT ROW({', '.join(kept)})::text FROM {table} ORDER BY 1")
    return found


def here(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def backup(tmp_path, ada):
    run("backup", tmp_path)
    (file,) = tmp_path.iterdir()
    return file


def rewrite(backup, change):
    with ZipFile(backup) as old:
        members = {name: old.read(name) for name in old.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with ZipFile(backup, "w") as new:
        for name, data in (members | {"manifest.json": json.dumps(manifest)}).items():
            new.writestr(name, data)


def test_a_new_home_has_everything_and_sends_what_waited_once_resumed(
    api,
    send,
    ada,
    as_recipient,
    start_broadcast,
    fan_out,
    make_account,
    smtp_server,
    make_stack,
    tmp_path,
):
    make_account("smtp", smtp_server.config)
    api.post("/outbox/pause", {"channel": "sms"}, expect=200)
    file = {"filename": "a.bin", "content_type": "application/pdf", "data": "AAr/XA=="}
    sent = send(content={"title": "Waiting", "body": AWKWARD}, attachments=[file], event_id="e1")
    fan_out(start_broadcast())
    picture = image_bytes(size=(500, 400))
    image_url = post_image(api, picture)["url"]
    run("backup", tmp_path / "notify.zip")
    stack = make_stack()

    assert "paused" in stack.command("restore", tmp_path / "notify.zip").stdout

    home = stack.home
    server = Postgres(home.path, home.reserve_port("postgres"), home.password("postgres")).start()
    try:
        assert contents(stack.sql) == contents(here)
    finally:
        server.stop()
    restored = Api(stack.up().url, api.credential)
    assert requests.get(stack.url + urlsplit(image_url).path, timeout=60).content == picture
    token = {"Authorization": f"Bearer {as_recipient('ada').credential}"}
    assert restored.call("GET", "/messages/unread-count", headers=token) == {
        "count": 2,
        "unseen": 2,
    }
    again = restored.call("POST", "/notifications", {"to": "ada", "content": {"title": "New"}})
    assert int(again["id"]) > int(sent["id"])
    assert restored.call("GET", "/outbox/stats")["pending"] == 2
    assert restored.call("GET", "/accounts/smtp")["health"]["state"] == "paused"
    assert smtp_server.received == []

    assert "shop: paused: sms" in stack.command("resume").stdout

    mails = {m.message["Subject"]: m.message for m in smtp_server.wait_for(2, timeout=60)}
    assert next(mails["Waiting"].iter_attachments()).get_content() == b"\x00\n\xff\\"
    wait_for(lambda: restored.call("GET", "/outbox/stats")["sent"] == 2)


def test_only_its_owner_can_read_a_backup(backup):
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600


def test_a_database_in_use_is_replaced_only_when_told_to(backup, make_recipient):
    newer = make_recipient("newer")
    with pytest.raises(CommandError, match="--replace"):
        run("restore", backup)
    assert Recipient.objects.count() == 2

    run("restore", backup, "--replace")

    assert Recipient.objects.get().external_id == "ada"
    assert Pause.objects.get().channel == ""
    assert make_recipient("newest").pk > newer.pk


def test_a_running_installation_is_not_replaced(backup):
    end_cooldown()
    heartbeats.record(["email"])

    with pytest.raises(CommandError, match="Notify is running"):
        run("restore", backup, "--replace")


def test_a_backup_without_keys_needs_the_key_and_a_failure_loses_nothing(
    app, settings, make_recipient, tmp_path
):
    file, key = tmp_path / "plain.zip", settings.SECRET_KEY
    run("backup", file, "--without-keys")
    assert key.encode() not in ZipFile(file).read("manifest.json")
    make_recipient("newer")
    settings.SECRET_KEY = "another" * 8

    with pytest.raises(CommandError, match="NOTIFY_OLD_SECRET_KEYS"):
        run("restore", file, "--replace")
    assert Recipient.objects.exists()

    settings.SECRET_KEY_FALLBACKS = [key]
    run("restore", file, "--replace")
    settings.SECRET_KEY_FALLBACKS = []
    assert App.objects.get().token_secret == app.token_secret


def test_a_file_that_cannot_be_restored_says_why(backup, tmp_path):
    whole = backup.read_bytes()

    def refusal():
        with pytest.raises(CommandError) as caught:
            run("restore", backup, "--replace")
        backup.write_bytes(whole)
        return str(caught.value)

    backup.write_bytes(whole[:-200])
    assert "damaged" in refusal()
    at = whole.index(b"tables/core_recipient.copy") + 60
    backup.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
    assert "damaged" in refusal()
    rewrite(backup, lambda manifest, members: members.pop("tables/core_app.copy"))
    assert "damaged, in tables/core_app.copy" in refusal()
    rewrite(backup, lambda manifest, _: manifest["migrations"].append(["core", "9999_future"]))
    assert "newer Notify" in refusal()
    backup.unlink()
    assert "No such file" in refusal()
    assert not Pause.objects.exists()


def test_a_database_of_a_newer_release_is_not_replaced(backup):
    here("INSERT INTO django_migrations (app, name, applied) VALUES ('core', '9999_next', now())")
    try:
        with pytest.raises(CommandError, match=r"database comes from a newer .* core\.9999_next"):
            run("restore", backup, "--replace")
    finally:
        here("DELETE FROM django_migrations WHERE name = '9999_next'")

    assert Recipient.objects.exists()


def test_a_backup_of_an_older_release_is_migrated(backup, make_stack, settings):
    def without_retention(manifest, members):
        manifest["migrations"] = [key for key in manifest["migrations"] if key[0] != "retention"]
        manifest["tables"] = [t for t in manifest["tables"] if t["name"] != "retention_sweep"]

    rewrite(backup, without_retention)
    here("CREATE DATABASE older")
    stack = make_stack(
        NOTIFY_DATABASE_URL=settings.NOTIFY.database_url.rpartition("/")[0] + "/older"
    )

    stack.command("restore", backup)

    assert stack.sql("SELECT external_id FROM core_recipient") == [("ada",)]
    assert stack.sql("SELECT kind FROM retention_sweep") == []


def test_a_backup_that_cannot_be_written_says_why(tmp_path):
    with pytest.raises(CommandError, match=r"Cannot write .*No such file"):
        run("backup", tmp_path / "missing" / "notify.zip")
