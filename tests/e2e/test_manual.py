"""The commands of the README and the tutorial, run as they are written."""

import os
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest

from config.launcher.processes import Process
from tests.scratch import scratch_home
from tests.stack import wait_for

ROOT = Path(__file__).parents[2]


def blocks_of(page):
    return re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.extra
def test_a_newcomer_can_follow_the_readme_and_the_tutorial():
    (commands,) = blocks_of("README.md")
    demo, tests = commands.splitlines()
    shorthand, *steps = blocks_of("docs/tutorial/first-steps.md")
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("NOTIFY_", "DJANGO_"))}
    with scratch_home() as folder:
        checkout = folder / "a fresh checkout"
        shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        shell = partial(run, folder=checkout, environment=clean)
        shell("./run --help")  # The first use installs, which may take longer than a start may.
        command = ["bash", "-c", f"exec {demo}"]
        running = Process("demo", command, folder, clean, options={"cwd": checkout})
        running.start()
        try:
            running.wait_until(lambda: "Ctrl-C" in running.log.read_text(), every=0.2)
            clean["KEY"] = re.search(r"API key +(\S+)", running.log.read_text())[1]

            for step in steps:
                for call in re.split(r"^(?=api )", step, flags=re.MULTILINE)[1:]:
                    follow(call, partial(shell, shorthand + call))
        finally:
            running.stop()

    # This very test is run by it, so here it is only checked that CI does.
    assert tests.partition("#")[0].strip() in (ROOT / ".ci/run").read_text()


def run(script, folder, environment):
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, (script, done.stdout, done.stderr)
    return done.stdout.decode()


def follow(command, answer):
    shown = "".join(re.findall(r"^# (.*)", command, re.MULTILINE))
    if command.startswith("api GET"):
        wait_for(lambda: shown in answer(), interval=0.5)
    else:
        assert shown in answer()
