"""A list is imported and mailed by real workers, one of which dies on the way."""

from collections import Counter

from tests.stack import wait_for

PEOPLE = 200


def test_an_imported_list_gets_a_broadcast_once_despite_pauses_and_a_crash(stack, smtp_server):
    api = stack.new_app("broadcasting")
    account = {"code": "mail", "channel": "email", "provider": "smtp"}
    api.call("POST", "/accounts", account | {"config": smtp_server.config})
    emails = [f"person{number}@example.com" for number in range(PEOPLE)]
    upload = {"file": ("list.csv", "\n".join(["E-mail", *emails]))}
    imported = api.call("POST", "/imports", files=upload, data={"topic": "news"})
    wait_for(lambda: api.call("GET", f"/imports/{imported['id']}")["status"] == "completed")

    body = {"audience": {"scope": "topic", "topic": "news"}, "content": {"title": "Sale"}}
    path = "/broadcasts/" + api.call("POST", "/broadcasts", body | {"batch_size": 1})["id"]

    def job():
        return api.call("GET", path)

    for _ in range(5):
        written = api.call("POST", f"{path}/pause")["success_count"]
        assert api.call("POST", f"{path}/resume")["success_count"] == written
        wait_for(lambda written=written: job()["success_count"] > written, interval=0.01)
    stack.process("worker-control").kill()  # `notify up` starts another.
    assert job()["status"] == "running"

    wait_for(lambda: job()["progress"] == 1, timeout=120, interval=0.5)
    done = job()
    assert (done["total_count"], done["success_count"]) == (PEOPLE, PEOPLE)
    assert (done["counts"]["inbox"], done["counts"]["sent"]) == (PEOPLE, PEOPLE)
    assert Counter(str(mail.message["To"]) for mail in smtp_server.received) == Counter(emails)
