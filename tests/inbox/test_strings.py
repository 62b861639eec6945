"""The component's languages, checked in Node."""

import subprocess
from pathlib import Path


def test_every_language_is_whole_and_can_be_overridden():
    script = Path(__file__).with_name("strings.test.mjs")
    run = subprocess.run(["node", "--test", script], capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stdout + run.stderr
