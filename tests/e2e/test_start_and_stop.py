import contextlib
import signal

import psutil
import requests

from config.launcher.processes import is_alive
from tests.stack import Stack, wait_for


def test_a_home_keeps_its_data_through_crashes_and_stops_leaving_nothing(
    make_stack, database_template
):
    """One test, since each start takes seconds."""
    home = make_stack().home.path / "a home with spaces"
    home.mkdir()
    with Stack(home, database_template) as stack:
        stack.up()
        secrets = [stack.credentials[name] for name in ("password", "api_key")]
        assert all(secret in stack.output for secret in secrets)
        stack.api.call("PUT", "/recipients/ada", {"name": "Ada"})
        assert "already running" in stack.command("up", check=False).stderr

        worker = stack.process("worker-channels")
        restarts_a_child_that_dies(stack)
        delivers_again_once_redis_is_back(stack, worker)
        cleans_up_after_being_killed(stack)
        assert not any(secret in stack.output for secret in secrets)
        assert stack.api.call("GET", "/recipients/ada")["name"] == "Ada"
        stops_on_ctrl_c_despite_an_open_stream(stack)

        assert stack.command("app", "list").stdout == "default\n"
        assert not list(home.glob("run/*.pid"))


def restarts_a_child_that_dies(stack):
    killed = stack.process("redis")
    killed.kill()

    def replaced():
        with contextlib.suppress(FileNotFoundError, IndexError, psutil.NoSuchProcess):
            return stack.process("redis").pid != killed.pid

    wait_for(replaced)
    wait_for(lambda: requests.get(f"{stack.url}/readyz").json()["status"] == "ok", interval=0.5)


def delivers_again_once_redis_is_back(stack, worker):
    send = {"to": {"email": "ada@example.com"}, "content": {"title": "Hi"}, "channels": ["email"]}
    path = f"/notifications/{stack.api.call('POST', '/notifications', send)['id']}"

    wait_for(lambda: stack.api.call("GET", path)["status"] == "sent", interval=0.2)

    assert stack.process("worker-channels") == worker


def cleans_up_after_being_killed(stack):
    before = stack.processes()
    # A frozen child cannot follow its parent, so the next start has to end it.
    stack.process("worker-control").suspend()
    psutil.Process(stack.launcher.pid).kill()

    stack.up()

    assert not list(filter(is_alive, before))


def stops_on_ctrl_c_despite_an_open_stream(stack):
    processes = stack.processes()
    stream = stack.api.get("/messages/stream", headers={"X-Recipient": "ada"}, stream=True)
    assert stream.status_code == 200

    psutil.Process(stack.launcher.pid).send_signal(signal.SIGINT)

    assert stream.content  # Raises unless the stream ends cleanly.
    wait_for(lambda: not stack.launcher.running)
    wait_for(lambda: not any(map(is_alive, processes)), timeout=5)
    assert "Traceback" not in stack.output


def test_the_demo_prints_a_receipt_for_each_channel(make_stack, database_template):
    stack = make_stack(NOTIFY_ALLOWED_NETWORKS="")
    database_template.copy_to(stack.home.path)

    output = stack.command("demo", "--exit", "--port", stack.port).stdout

    assert output.count("signature verified") == 2
    assert output.count("through 'mailbox'") == 2
    assert "#token=" in output
    assert "NOTIFY_ALLOWED_NETWORKS" not in stack.home.generated
