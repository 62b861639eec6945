"""The packed TypeScript client, in a fresh project, against the session's real Notify.

Its retries and guards are tested in `clients/typescript/test`.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.fixtures.node import npm
from tests.stack import Api

pytestmark = pytest.mark.extra

HERE = Path(__file__).parent
HOW_TO = (HERE.parents[1] / "docs" / "how-to" / "typescript.md").read_text()
*PROGRAM, WEBHOOK = re.findall(r"```ts\n(.*?)```", HOW_TO, re.DOTALL)


def node(*arguments, cwd, env=None):
    result = subprocess.run(
        ["node", *arguments],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.splitlines()


@pytest.fixture(scope="module")
def project(packed, client_modules, tmp_path_factory):
    """Has the client installed as the how-to says, and the programs type-checked and compiled."""
    folder = tmp_path_factory.mktemp("typescript")
    (folder / "package.json").write_text('{"type": "module"}')
    shutil.copy(packed("typescript"), folder)
    npm(*re.search(r"^npm (install .*)", HOW_TO, re.MULTILINE)[1].split(), "--offline", cwd=folder)

    (folder / "how-to.ts").write_text("\n".join(PROGRAM))
    (folder / "webhook.ts").write_text(WEBHOOK)
    shutil.copy(HERE / "typescript" / "journey.ts", folder)
    # With no DOM, as on a server, and with the package's own declarations checked too.
    options = {"strict": True, "module": "nodenext", "target": "es2022", "lib": ["es2022"]}
    options |= {"types": ["node"], "typeRoots": [str(client_modules / "@types")]}
    (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
    node(client_modules / "typescript" / "bin" / "tsc", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def environment(stack):
    code = "typescript"
    created = json.loads(stack.command("app", "create", code, "--json").stdout)
    return {
        "NOTIFY_URL": stack.url,
        "NOTIFY_APP": code,
        "NOTIFY_API_KEY": created["api_key"],
        "NOTIFY_TOKEN_SECRET": created["token_secret"],
    }


def test_the_package_brings_nothing_else(project):
    installed = json.loads((project / "package-lock.json").read_text())["packages"]

    assert list(installed) == ["", "node_modules/@notify/client"]


def test_the_how_to_prints_what_it_says(project, environment, stack):
    *printed, token = node("how-to.js", cwd=project, env=environment)

    assert printed == re.findall(r"console\.log\(.*; // (.*)", "".join(PROGRAM))
    inbox = Api(stack.url, token).call("GET", "/messages")["items"]
    assert [message["title"] for message in inbox] == ["Order 17 has arrived"]


def test_calls_tokens_and_webhooks_work_with_the_real_server(project, environment):
    assert node("journey.js", cwd=project, env=environment) == ["hooked bo"] * 2
