"""The packed inbox store, in a fresh project. Its logic is tested in `clients/inbox/test`."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from inbox.api.schemas import InboxMessageOut
from notify.preferences.choices import AvailableType, PreferencesOut
from tests.fixtures.node import npm

ROOT = Path(__file__).parents[2]
RUNNER = """
import { journey } from "./store_journey.js";

const [server, key] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
await journey(server, async (method, path, body) => {
  const request = { method, headers, body: JSON.stringify(body) };
  const response = await fetch(`${server}/api/v1${path}`, request);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
});
"""


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=180)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("name", "schema"),
    [
        ("Message", InboxMessageOut),
        ("Preferences", PreferencesOut),
        ("AvailableType", AvailableType),
    ],
)
def test_a_type_has_the_fields_that_the_api_answers(name, schema):
    source = (ROOT / "inbox/static/inbox/store/types.js").read_text()
    block = source.split(f"@typedef {{object}} {name}\n")[1].split("*/")[0]
    assert set(re.findall(r"\} (\w+)", block)) == set(schema.model_fields)


@pytest.mark.extra
def test_a_typed_program_follows_and_changes_an_inbox(stack, packed, client_modules, tmp_path):
    api = stack.new_app("store")
    api.call("PUT", "/recipients/ada", {"name": "Ada"})
    for tenant in ("acme", "globex"):
        api.call("PUT", f"/tenants/{tenant}", {})
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "run.js").write_text(RUNNER)
    shutil.copy(Path(__file__).with_name("store_journey.ts"), tmp_path)
    npm("install", "--offline", packed("inbox"), cwd=tmp_path)
    options = ["--strict", "--skipDefaultLibCheck", "--module", "nodenext", "--target", "es2022"]
    run(client_modules / ".bin/tsc", *options, "store_journey.ts", cwd=tmp_path)

    # Node ends by itself only if the stopped store has left no timer or connection.
    run("node", "run.js", stack.url, api.key, cwd=tmp_path)

    items = api.call("GET", "/messages", headers={"X-Recipient": "ada"})["items"]
    assert [(item["title"], item["read"], item["seen"]) for item in items] == [
        ("Parcel", False, False),
        ("Missed", False, True),
        ("Live", False, True),
        ("Invoice two", True, True),
    ]
