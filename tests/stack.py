"""Real installations in homes of their own, for end-to-end tests and benchmarks."""

import contextlib
import json
import os
import re
import subprocess
import time

import psutil
import psycopg
import requests

from config.launcher.home import Home
from config.launcher.ports import free_port, is_listening
from config.launcher.processes import is_alive
from config.launcher.roles import child_environment, notify_command, role

LOOPBACK_ALLOWED = {"NOTIFY_ALLOWED_NETWORKS": "127.0.0.0/8"}


def wait_for(find, timeout=60, interval=0.05):
    """Call `find` until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{find.__qualname__} found nothing within {timeout} s")
        time.sleep(interval)
    return found


def inherited_environment():
    """This process's environment, without what belongs to the test run."""
    ours = ("NOTIFY_", "DJANGO_", "PYTEST_", "PYTHONDONTWRITEBYTECODE")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {"NOTIFY_DNS_RESOLVER": "off"}  # No test asks the machine's resolver.


class Api(requests.Session):
    """A client whose paths start at `/api/v1`."""

    def __init__(self, url, key):
        super().__init__()
        self.url = url
        self.key = key
        self.trust_env = False
        self.headers["Authorization"] = f"Bearer {key}"

    def request(self, method, url, **options):
        options.setdefault("timeout", 60)
        return super().request(method, f"{self.url}/api/v1{url}", **options)

    def call(self, method, path, body=None, **options):
        """The JSON of an answer that must be a success."""
        response = self.request(method, path, json=body, **options)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None


class Stack:
    """One home. `up()` runs all of Notify in it; `start_role()` runs one part.

    With a `Template`, the first `up()` copies a migrated database in place of creating one.
    """

    def __init__(self, home, template=None, **settings):
        self.home = Home(home)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.launcher = None
        self.template = template
        self.environment = child_environment(
            {**inherited_environment(), "NOTIFY_HOME": str(home), **LOOPBACK_ALLOWED, **settings}
        )
        self._roles = []

    def up(self, command="up"):
        if self.launcher:
            self.launcher.log.unlink()
        is_new = not (self.home.path / "postgres").exists()
        if self.template and is_new and "NOTIFY_DATABASE_URL" not in self.environment:
            self.template.copy_to(self.home.path)
        self.launcher = self.start_role("launcher", command, "--port", str(self.port))
        self.launcher.wait_until(lambda: "Ctrl-C" in self.output, every=0.1)
        return self

    def start_role(self, name, *arguments):
        """Run `notify ARGUMENTS` until `stop()`, and return its `Process`."""
        process = role(name, *arguments, home=self.home.path, environment=self.environment)
        # In a folder of its own, since `up` clears away every process on record in the home.
        process.home = self.home.path / "outside"
        process.options = {"cwd": self.home.path}
        process.start()
        self._roles.append(process)
        return process

    def start_web(self):
        web = self.start_role("web", "web", "--port", str(self.port))
        web.wait_until(lambda: is_listening("127.0.0.1", self.port))
        requests.get(f"{self.url}/healthz", timeout=120).raise_for_status()
        return web

    def stop(self):
        while self._roles:
            self._roles.pop().stop()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def command(self, *arguments, check=True, **options):
        """Run `notify ARGUMENTS` to its end."""
        result = subprocess.run(
            notify_command(*map(str, arguments)),
            **{"env": self.environment, "cwd": self.home.path, "timeout": 600, **options},
            capture_output=True,
            text=True,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    @property
    def output(self):
        """All that `up` has printed."""
        return self.launcher.log.read_text()

    @property
    def credentials(self):
        """`username`, `password` and `api_key`, as the first start made them."""
        return self.home.read("credentials")

    @property
    def api(self):
        """A client of the `default` app."""
        return Api(self.url, self.credentials["api_key"])

    def new_app(self, code):
        """A client of a new app, which has no account."""
        created = json.loads(self.command("app", "create", code, "--json").stdout)
        return Api(self.url, created["api_key"])

    def operator(self):
        """A browser-like session, logged in to the admin."""
        session = requests.Session()
        login = f"{self.url}/admin/login/?next=/admin/"
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', session.get(login).text)[1]
        form = {name: self.credentials[name] for name in ("username", "password")}
        session.post(login, {**form, "csrfmiddlewaretoken": token}).raise_for_status()
        return session

    def setting(self, name):
        return self.environment.get(name) or self.home.generated[name]

    def connect(self):
        return psycopg.connect(self.setting("NOTIFY_DATABASE_URL"), autocommit=True)

    def sql(self, statement, parameters=None):
        with self.connect() as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def process(self, name):
        """A child of `up`: postgres, redis, web, worker-channels, worker-control or flower."""
        return psutil.Process(int((self.home.path / f"run/{name}.pid").read_text().split()[0]))

    def processes(self):
        """Every live process that we started, and all of their descendants."""
        parents = [psutil.Process(each.pid) for each in self._roles if each.running]
        children = [child for parent in parents for child in parent.children(recursive=True)]
        return list(filter(is_alive, parents + children))

    def megabytes(self, counts=lambda process: True):
        """Proportional set size: a page that processes share is counted once."""
        return self._sum(lambda process: counts(process) * process.memory_full_info().pss) / 1e6

    def cpu_seconds(self):
        return self._sum(lambda process: sum(process.cpu_times()[:4]))

    def _sum(self, measure):
        total = 0
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                total += measure(process)
        return total
