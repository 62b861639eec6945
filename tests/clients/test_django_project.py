"""The how-to's Django project, in processes of its own, against a real Notify."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

import notify_client
from tests.fixtures.receivers import HANG, Answer
from tests.stack import inherited_environment, wait_for

HERE = Path(__file__).parent
HOW_TO = (HERE.parents[1] / "docs/how-to/django.md").read_text()
LATER = {"code": "later", "status": "active", "locales": {"en": {"title": "Late"}}}
on_both_databases = pytest.mark.parametrize("project", ["sqlite", "postgresql"], indirect=True)


class Project:
    def __init__(self, folder, api, **environment):
        self.folder, self.api = folder, api
        shutil.copytree(HERE / "django_project", folder)
        for name, code in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", HOW_TO, re.DOTALL):
            self.append(name, code)
        self.environment = inherited_environment() | environment
        self.environment |= {
            "PYTHONPATH": str(Path(notify_client.__file__).parents[1]),
            "NOTIFY_URL": api.url,
            "NOTIFY_API_KEY": api.key,
            "NOTIFY_DEADLINE": "60",  # For a busy machine.
        }
        self.environment.pop("COVERAGE_PROCESS_START", None)

    def append(self, name, code):
        with (self.folder / name).open("a") as file:
            file.write(code)

    def start(self, *arguments):
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "manage.py", *arguments]
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True, **pipes)

    def manage(self, *arguments, status=0):
        with self.start(*arguments) as process:
            try:
                output = "".join(process.communicate(timeout=180))
            finally:
                process.kill()
        assert process.returncode == status, output
        return output

    def run(self, scene, status=0):
        return self.manage("shell", "-c", f"import scenes; scenes.{scene}()", status=status)

    def notifications(self):
        return self.api.call("GET", "/notifications?page_size=100")["items"]


@pytest.fixture
def project(request, stack, tmp_path, receiver, smtp_server):
    name = f"shop{uuid4().hex[:8]}"
    api = stack.new_app(name)
    account = {"code": "email", "channel": "email", "provider": "smtp"}
    api.call("POST", "/accounts", account | {"config": smtp_server.config})
    sqlite = {"ENGINE": "django.db.backends.sqlite3", "OPTIONS": {"timeout": 60}}
    databases = {each: sqlite | {"NAME": f"{each}.sqlite3"} for each in ("default", "other")}
    if getattr(request, "param", "") == "postgresql":
        request.getfixturevalue("postgres_server")
        url = os.environ["NOTIFY_DATABASE_URL"]
        with psycopg.connect(url, autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name}")
        options = conninfo_to_dict(url)
        del options["dbname"]
        engine = "django.db.backends.postgresql"
        databases["default"] = {"ENGINE": engine, "NAME": name, "OPTIONS": options}
    return Project(
        tmp_path / "shop", api, SHOP_DATABASES=json.dumps(databases), SHOP_BROKEN_URL=receiver.url
    )


def by_subject(smtp_server, count):
    mails = smtp_server.wait_for(count, timeout=60)
    return {each.message["Subject"]: each.message for each in mails}


def test_the_how_to_works(project, smtp_server):
    commands = re.findall(r"^python manage\.py (.*)", HOW_TO, re.MULTILINE)
    assert [project.manage(*command.split()) for command in commands][-1] == ""

    program = (
        "import orders, tasks; orders.ship(User.objects.create(email='ada@example.com'), 17);"
        "tasks.relay_to_notify.apply(throw=True)"
    )
    project.manage("shell", "-c", f"from django.contrib.auth.models import User; {program}")

    assert "Ran 1 test" in project.manage("test")
    assert list(by_subject(smtp_server, 1)) == ["Order 17 is on its way"]
    assert len(project.notifications()) == 1


@on_both_databases
def test_only_what_commits_goes_before_the_process_ends(project, smtp_server):
    project.run("commit_and_roll_back")

    types = Counter(each["type"] for each in project.notifications())
    assert types == {"django.email": 4, "general": 10}
    mails = by_subject(smtp_server, 4)
    committed = {"Committed in default", "Committed in other"}
    assert mails.keys() == {*committed, "From async code", "Invoice"}
    assert next(mails["Invoice"].iter_attachments()).get_content() == bytes(range(256))


@on_both_databases
def test_mail_goes_once_after_an_outage_and_a_crash(project, receiver, smtp_server):
    receiver.respond = lambda request: HANG
    project.run("outage_then_crash", status=9)
    assert len(project.notifications()) == 1

    project.run("relay_from_many_threads")

    assert len(project.notifications()) == 6
    assert "/reset/" in by_subject(smtp_server, 6)["Password reset on testserver"].get_content()


def test_a_refusal_is_kept_shown_and_retried(project, smtp_server):
    output = project.run("refusals")

    assert "refused\tdjango.email to no-at-sign\tVALIDATION_ERROR: to.0.email" in output
    assert "Secret text" not in output
    assert "[Django] The database failed" in by_subject(smtp_server, 1)
    assert "1 refused" in project.manage("notify_relay", "--retry-refused", status=1)
    project.api.call("POST", "/templates", LATER)
    with project.start("notify_relay", "--every", "0.1") as relay:
        try:
            program = "from notify_client.django import relays, table; "
            project.manage("shell", "-c", program + "relays.retry_refused(table.rows())")
            wait_for(lambda: any(each["template"] == "later" for each in project.notifications()))
        finally:
            relay.kill()


def test_without_the_app_a_call_ends_on_time_and_is_logged(project, receiver):
    project.append("settings.py", 'INSTALLED_APPS.remove("notify_client.django")\n')
    scenes = project.folder / "scenes.py"
    scenes.write_text(re.sub(r".*\.django\.models import .*\n", "", scenes.read_text()))
    receiver.respond = lambda request: Answer(drip=(b" ", 0.01))

    output = project.run("without_the_app")

    # One of the two is the password reset, whose form swallows the exception.
    assert output.count("may still have gone: No answer") == 2
    assert [each["content"]["title"] for each in project.notifications()] == ["At once"]
