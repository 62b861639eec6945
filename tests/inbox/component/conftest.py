"""`<notify-inbox>` in Chromium, on a page of another origin, against a real `notify up`."""

import functools
import http.server
import threading
import uuid

import pytest

PAGE = """<!doctype html><html lang="{lang}"><meta name="viewport" content="width=device-width">
<script type="module" src="{server}/static/inbox/notify-inbox.js"></script>
<button>Elsewhere</button><header>
<notify-inbox token="{token}" style="float: right" {attributes}><p slot="user">Own chat</p>
</notify-inbox></header>"""


@pytest.fixture(scope="module")
def shop(stack):
    api = stack.new_app(f"component-{uuid.uuid4().hex[:8]}")
    sections = api.call("GET", "/app")["sections"]
    chats = {"code": "user", "titles": {"en": "Chats"}, "source": "tencent_im_sdk"}
    settings = {"sections": [*sections, chats], "actions": ["url", "open_order"]}
    api.call("PATCH", "/app", settings)
    return api


@pytest.fixture
def site(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Person:
    def __init__(self, api):
        self.api, self.id = api, uuid.uuid4().hex
        api.call("PUT", f"/recipients/{self.id}", {"name": "Ada"})
        self.token = api.call("POST", f"/recipients/{self.id}/token")["token"]

    def notification(self, content, **fields):
        content = {"title": content} if isinstance(content, str) else content
        return {"to": self.id, "channels": ["in_app"], "content": content, **fields}

    def send(self, content, **fields):
        return self.api.call("POST", "/notifications", self.notification(content, **fields))["id"]

    def send_orders(self, count):
        items = [self.notification(f"Order {number}") for number in range(count)]
        self.api.call("POST", "/notifications/batch", {"items": items})

    def call(self, method, path, **query):
        return self.api.call(method, path, headers={"X-Recipient": self.id}, params=query)

    def titles(self, **query):
        return [item["title"] for item in self.call("GET", "/messages", **query)["items"]]


@pytest.fixture
def person(shop):
    return Person(shop)


@pytest.fixture
def visit(stack, site, tmp_path, person, new_page):
    def open_page(attributes="", *, lang="en", token=person.token, opened=True, **options):
        html = PAGE.format(server=stack.url, token=token, lang=lang, attributes=attributes)
        (tmp_path / "index.html").write_text(html)
        page = new_page(**options)
        page.add_init_script(
            """window.heard = [];
            for (const name of ["action", "unread", "token-expired", "message"])
              addEventListener(`notify-${name}`, (event) => heard.push([name, event.detail]));"""
        )
        page.goto(site)
        page.wait_for_function("heard.length")
        if opened:
            page.locator(".bell").click()
        return page

    return open_page
