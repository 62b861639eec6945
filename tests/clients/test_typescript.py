import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from config.launcher.binaries import fetch
from notify_client import Notify

EXAMPLE = Path(__file__).parents[2] / "clients" / "typescript"


@pytest.mark.extra
def test_a_generated_client_sends_a_notification(openapi, client_app, open_client, tmp_path):
    def npm(*arguments):
        result = subprocess.run(
            ["npm", *arguments], cwd=folder, env=environment, capture_output=True, text=True
        )
        return result.returncode, result.stdout + result.stderr

    folder = tmp_path / "clients" / "typescript"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("node_modules", "dist"))
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "openapi.json").write_text(json.dumps(openapi))
    environment = os.environ | {"NOTIFY_URL": client_app.url, "NOTIFY_API_KEY": client_app.api_key}
    if not shutil.which("npm"):
        environment["PATH"] = f"{fetch('node', 'nodejs 22.*')}{os.pathsep}{environment['PATH']}"

    for step in (["ci", "--no-audit"], ["run", "generate"], ["start"]):
        status, output = npm(*step)
        assert status == 0, output

    printed = json.loads(output.splitlines()[-1])
    sent = open_client(Notify, client_app.url, client_app.api_key).get_notification(printed["id"])
    assert (sent["content"], printed["inbox"]) == ({"title": "Hello from TypeScript"}, 1)

    program = folder / "send.ts"
    program.write_text(program.read_text().replace('"in_app"', '"pigeon"'))
    status, output = npm("start")
    assert status != 0
    assert "error TS" in output
