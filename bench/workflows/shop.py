"""An app with people, a template and three workflows. Its mail stays in the outbox."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tests.stack import Api, Stack, wait_for

PATIENCE_SECONDS = 900
BATCH = 1000
CLIENTS = 2

MESSAGE = {"template": "shipped", "channels": ["in_app", "email"]}
TEMPLATES = {
    "shipped": {"title": "Order {{ order }} is on its way", "body": "Hi {{ recipient.name }}."},
    "comments": {"title": "{{ event_count }} comments"},
}
WORKFLOWS = {
    "sleep": [{"delay": {"seconds": 86_400}}, {"send": MESSAGE}],
    "later": [{"delay": {"seconds": 86_400}}, {"send": MESSAGE}],
    "digest": [
        {"digest": {"seconds": 1, "key": "data.post"}},
        {"send": {"template": "comments", "channels": ["in_app"]}},
    ],
}
PEOPLE = """
    INSERT INTO core_recipient (app_id, external_id, name, email)
    SELECT app.id, 'u' || n, 'User ' || n, 'u' || n || '@example.com'
      FROM core_app AS app, generate_series(0, %s - 1) AS n WHERE app.code = 'default'
"""


class Shop:
    def __init__(self, stack: Stack, size: int) -> None:
        self.stack, self.size, self.api = stack, size, stack.api
        stack.sql(PEOPLE, [size])
        self.api.call("POST", "/accounts", {"code": "m", "channel": "email", "provider": "mailbox"})
        self.api.call("POST", "/outbox/pause", {})
        for code, content in TEMPLATES.items():
            template = {"code": code, "status": "active", "locales": {"en": content}}
            self.api.call("POST", "/templates", template)
        for code, steps in WORKFLOWS.items():
            self.api.call("POST", "/workflows", {"code": code, "steps": steps})

    def new_client(self) -> Api:
        return Api(self.api.url, self.api.key)

    def send_to_each(self, count: int, fields: dict[str, Any]) -> None:
        """One send a person, each with its own data, through `/notifications/batch`."""

        def post(start: int) -> None:
            numbers = range(start, min(start + BATCH, count))
            items = [{"to": f"u{n}", "data": {"order": n}, **fields} for n in numbers]
            with self.new_client() as client:
                assert not client.call("POST", "/notifications/batch", {"items": items})["failed"]

        with ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(post, range(0, count, BATCH)))

    def wait_until_none(self, rows: str) -> None:
        with self.stack.connect() as database:
            question = f"SELECT NOT EXISTS ({rows})"
            wait_for(lambda: database.execute(question).fetchone()[0], PATIENCE_SECONDS, 0.1)

    def count(self, rows: str) -> int:
        return int(self.stack.sql(f"SELECT count(*) FROM {rows}")[0][0])
