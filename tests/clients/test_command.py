"""`notifyctl`, against a real web server."""

import os
import re
import socket
import subprocess
import sys
import tomllib
from pathlib import Path
from pkgutil import resolve_name

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notify.events.models import Subscription
from notify.manifests import documents
from notify.manifests.kinds import KINDS
from notify_client.command import manifests, program
from tests.notify.manifests.test_manifests import TEXT, WORDS

ROOT = Path(__file__).parents[2]
HOW_TO = (ROOT / "docs/how-to/configuration-as-code.md").read_text()
SAVED = "types:\n  - code: order\n    name: Bestellungen für Sie\n"


@pytest.fixture
def run(live_server, api, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("NOTIFY_URL", live_server.url)
    monkeypatch.setenv("NOTIFY_API_KEY", api.credential)

    def call(*arguments, file=None):
        if file is not None:
            Path("notify.yaml").write_bytes(file if isinstance(file, bytes) else file.encode())
        try:
            status = program.main([*arguments, "notify.yaml"])
        except SystemExit as stop:
            status = stop.code
        return status, "".join(capsys.readouterr())

    return call


def test_the_how_to_promotes_one_app_to_another(run, api, other_api, other_app, tmp_path):
    """The page's manifest goes to staging, and the page's script takes it to production."""
    manifest = re.search(r"```yaml\n(.*?)```", HOW_TO, re.S)[1]
    script = re.search(r"## Promote.*?```sh\n(.*?)```", HOW_TO, re.S)[1]
    status, said = run("push", file=manifest)
    assert status == 1 and "CRM_WEBHOOK_SECRET is not set" in said
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CRM_WEBHOOK_SECRET", "from-the-client")
        assert run("push")[1].endswith("shop: 4 created, 1 updated, 0 unchanged.\n")
    assert Subscription.objects.get().account.config["secret"] == "from-the-client"
    assert run("push", file=(ROOT / "examples/saas/notify.yaml").read_text())[0] == 0
    api.patch("/app", {"delivery": "capture"}, expect=200)

    # Without the server's packages on the path.
    define = f'notifyctl() {{ "{sys.executable}" -m notify_client.command "$@"; }}\n'
    keys = {"STAGING_KEY": api.credential, "PRODUCTION_KEY": other_api.credential}
    environment = os.environ | keys | {"PYTHONPATH": str(ROOT / "clients/python")}
    done = subprocess.run(
        ["bash", "-ec", define + script], env=environment, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert "+    title: Order {{ order_id }} is paid" in done.stdout
    assert re.search(r"other: \d+ created", done.stdout)
    staging, production = (each.get("/configuration", expect=200) for each in (api, other_api))
    assert {"templates", "workflows", "rules"} < production.keys()
    assert production == {k: v for k, v in staging.items() if k not in ("tenants", "subscriptions")}
    assert other_api.get("/app", expect=200)["delivery"] == "live"
    assert run("diff", "--api-key", other_api.credential)[0] == 0


def test_exit_statuses(run, app, api_for):
    assert run("diff")[0] == 1
    assert run("diff", file=SAVED)[0] == 3
    assert [run("push")[0], run("diff")[0], run("pull")[0], run("diff")[0]] == [0, 0, 0, 0]
    pulled = Path("notify.yaml").read_bytes()

    # With an empty option, the environment's key would push to the wrong app.
    for wrong in (["--api-key", ""], ["--url", ""], ["--url", "notify"], ["--skip", "tennants"]):
        assert run("push", *wrong)[0] == 2
    assert run("push", "--api-key", api_for(app, ["read"]).credential)[0] == 4
    assert run("pull", "--api-key", "nk_unknown")[0] == 4
    assert Path("notify.yaml").read_bytes() == pulled

    status, said = run("push", file="types: [{code: a, nam: A}, {code: b, mandatory: no}]")
    assert (status, said.splitlines()[1:]) == (
        1,
        ["types/a: nam: Unknown field.", "types/b: mandatory: Must be true or false."],
    )
    assert "tipes: Unknown field.\nrulez: Unknown" in run("push", file="{tipes: [], rulez: []}")[1]


def test_a_server_that_is_down(run, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        status, said = run("push", "--url", url, file=SAVED)

    assert status == 4 and "CONNECTION_FAILED" in said


@pytest.mark.parametrize(
    "raw",
    [
        SAVED.encode("utf-8-sig"),
        SAVED.replace("\n", "\r\n").encode("utf-16"),  # PowerShell's `>`.
        f"---\n# Ours\n{SAVED}".rstrip().encode(),
        '{"types": [{"code": "order", "name": "Bestellungen für Sie"}]}'.encode(),
    ],
)
def test_a_file_as_people_save_it(raw):
    assert manifests.load(raw) == {"types": [{"code": "order", "name": "Bestellungen für Sie"}]}


@pytest.mark.parametrize(
    ("raw", "problem"),
    [
        (b"# Nothing", "empty"),
        (b"- a", "mapping"),
        (SAVED.encode("cp1252"), "Save it as UTF-8"),
        (b"rules:\n\t- a", "line 2: Not valid YAML"),
        (b"rules: []\nrules: []", "line 2: .* duplicate key"),
        (b"app: {name: {{ name }} }", "Not valid YAML|only what JSON can"),
        (b"app: {name: .nan}", "only what JSON can"),
        (b'app: {name: "\\ud800"}', "only what JSON can"),
        (b"app: &a [*a]", "nested"),
        ("app:\n  locale:\xa0en\n  name: A".encode(), "Line 2 has a no-break space"),
        pytest.param(b"a: &a " + b"x" * 20_000 + b"\nb: [" + b"*a," * 900 + b"]", "MiB", id="big"),
    ],
)
def test_a_malformed_file(raw, problem):
    with pytest.raises(manifests.BadManifest, match=problem):
        manifests.load(raw)


def test_only_a_subscriptions_url_and_secret_are_expanded():
    manifest = {"app": {"name": "${A}"}, "subscriptions": [{"code": "${A}", "url": "${A}/${A}"}]}

    manifests.expand(manifest, {"A": r"\1"})

    assert manifest == {
        "app": {"name": "${A}"},
        "subscriptions": [{"code": "${A}", "url": r"\1/\1"}],
    }


@given(st.dictionaries(TEXT | WORDS, TEXT | WORDS | st.lists(TEXT | WORDS, max_size=3), max_size=4))
def test_it_writes_and_reads_what_the_server_does(document):
    text = manifests.dump(document)

    assert text == documents.dump(document)
    assert manifests.load(text.encode()) == document


def test_the_package_installs_it_and_it_knows_the_servers_sections_and_limits():
    project = tomllib.loads((ROOT / "clients/python/pyproject.toml").read_text())["project"]

    assert resolve_name(project["scripts"]["notifyctl"]) is program.main
    assert ("app", *KINDS) == program.SECTIONS
    for limit in ("MAX_BYTES", "MAX_VALUES", "MAX_DEPTH"):
        assert getattr(manifests, limit) == getattr(documents, limit)


def test_a_pulled_subscription_never_gets_a_cut_url(run, app, other_api, other_app, monkeypatch):
    hook = "subscriptions: [{code: crm, events: [notification.read], url: 'https://example.com/a'}]"
    assert [run("push", file=hook)[0], run("pull")[0], run("diff")[0]] == [0, 0, 0]

    status, said = run("push", "--api-key", other_api.credential)
    assert status == 1 and "SUBSCRIPTION_CRM_URL is not set" in said
    monkeypatch.setenv("SUBSCRIPTION_CRM_URL", "https://example.com/b")
    assert run("push", "--api-key", other_api.credential)[0] == 0
    urls = [Subscription.objects.get(app=each).url for each in (app, other_app)]
    assert urls == ["https://example.com/a", "https://example.com/b"]


def test_variables_that_are_not_expanded_are_reported(run):
    assert "app: name: ${SHOP} stays as text" in run("diff", file="app:\n  name: ${SHOP}")[1]

    wrong = "types: [{code: a, nam: A}]\nsubscriptions: [{code: b, url: '${UNSET}'}]"
    status, said = run("diff", file=wrong)

    assert status == 1 and said.startswith("notify.yaml cannot be applied.")
    assert all(each in said for each in ("a: nam:", "UNSET is not set", "b: events:"))
