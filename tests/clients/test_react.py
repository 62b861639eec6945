"""`@notify/react`, installed from its packed file, in Chromium against a real `notify up`."""

import json
import os
import re
import shutil
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.fixtures.node import npm

pytestmark = pytest.mark.extra

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "react"
HOW_TO = ROOT / "docs" / "how-to" / "react.md"
REACT_18 = ["react@18.3.1", "react-dom@18.3.1", "@types/react@18.3.12", "@types/react-dom@18.3.1"]


@pytest.fixture(scope="module")
def shop(stack):
    api = stack.new_app("react")
    api.call("POST", "/topics", {"code": "news", "name": "News", "public": True})
    return api


@pytest.fixture(scope="module")
def project(packed, tmp_path_factory):
    """A copy of the example, outside the repository, with the packed files installed."""
    folder = tmp_path_factory.mktemp("react") / "app"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("node_modules", "dist"))
    npm("install", "--prefer-offline", "--no-save", packed("inbox"), packed("react"), cwd=folder)
    return folder


def send(shop, to, title, *, action=None, **fields):
    content = {"title": title, "action": action} if action else {"title": title}
    shop.call("PUT", f"/recipients/{to}", {})
    body = {"to": to, "channels": ["in_app"], "content": content, **fields}
    shop.call("POST", "/notifications", body)


def run(*command, cwd):
    """What the command printed. It must not even warn."""
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout


@contextmanager
def vite(project, shop, *arguments):
    """The address of a running Vite server."""
    command = ["node_modules/.bin/vite", *arguments, "--host", "127.0.0.1", "--port", "0"]
    env = os.environ | {"NOTIFY_URL": shop.url, "NOTIFY_API_KEY": shop.key, "NO_COLOR": "1"}
    with subprocess.Popen(command, cwd=project, env=env, stdout=subprocess.PIPE, text=True) as up:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in up.stdout)
            yield next(filter(None, addresses))[0]
        finally:
            up.kill()


def follow_streams(page):
    """A list that always holds the page's open requests for the stream."""
    streams = []
    page.on("request", lambda call: "/messages/stream" in call.url and streams.append(call))
    for ending in ("requestfinished", "requestfailed"):
        page.on(ending, lambda call: call in streams and streams.remove(call))
    return streams


def test_the_how_to_shows_the_code_of_the_example():
    blocks = re.findall(r"```tsx\n// (\S+)\n(.*?)```", HOW_TO.read_text(), re.DOTALL)

    assert len(blocks) == HOW_TO.read_text().count("```tsx") > 0
    assert dict(blocks) == {name: (EXAMPLE / name).read_text() for name, _ in blocks}


def test_the_built_example_follows_and_changes_the_inbox(project, shop, page):
    npm("run", "build", cwd=project, env={"NOTIFY_URL": shop.url})
    entry = project / "node_modules/@notify/react/dist/index.js"
    assert entry.read_text().startswith('"use client"')
    for number in range(6):
        send(shop, "ada", f"Order {number}")
    streams = follow_streams(page)
    unread = page.get_by_role("region", name="Unread")
    rows, count = unread.locator("li span"), unread.get_by_role("heading")

    def saved(path, **query):
        return shop.call("GET", path, headers={"X-Recipient": "ada"}, params=query)

    with vite(project, shop, "preview") as address:
        page.goto(address)
        expect(rows).to_have_count(5)
        unread.get_by_role("button", name="More").click()
        expect(rows).to_have_count(6)
        send(shop, "ada", "Shipped")
        expect(rows.first).to_have_text("Shipped")
        expect(count).to_have_text("7 unread")

        with page.expect_response(lambda answer: answer.url.endswith("/read")):
            unread.get_by_role("button", name="Done").first.dblclick()
        expect(count).to_have_text("6 unread")
        assert [item["title"] for item in saved("/messages", unread="false")["items"]] == [
            "Shipped"
        ]
        with page.expect_response(lambda answer: answer.request.method == "PUT"):
            page.get_by_label("News").check()
        assert saved("/preferences")["available"]["topics"][0]["subscribed"]

        expect(page.locator(".badge")).to_have_text("6")
        page.locator(".bell").click()
        expect(page.locator(".badge")).to_be_hidden()
        expect(count).to_have_text("6 unread")
        page.get_by_role("button", name="Mark all as read").click()
        expect(count).to_have_text("Unread")
        expect(unread.get_by_role("button", name="Done", disabled=True)).to_have_count(7)
        assert len(streams) == 1


@pytest.fixture(params=["19", "18"])
def react(request, project, packed, tmp_path):
    """A major version of React, and a project with it and the files of `react/` built."""
    folder = project
    if request.param == "18":
        folder = shutil.copytree(project, tmp_path / "app", symlinks=True)
        ours = packed("inbox"), packed("react")
        npm("install", "--prefer-offline", *ours, *REACT_18, cwd=folder)
        run("node_modules/.bin/tsc", cwd=folder)
    shutil.copytree(Path(__file__).with_name("react"), folder / "hydration", dirs_exist_ok=True)
    # Unminified, so this is React's development build, where StrictMode doubles effects.
    build = "node_modules/.bin/esbuild --bundle --format=esm --outdir=site --log-level=warning"
    run(*build.split(), "hydration/browser.jsx", cwd=folder)
    run(
        *build.split(), "hydration/server.jsx", "--platform=node", "--packages=external", cwd=folder
    )
    return request.param, folder


def test_a_page_from_a_server_hydrates_in_strict_mode_and_shares_one_stream(react, shop, page):
    version, folder = react
    ann, bob = uuid.uuid4().hex, uuid.uuid4().hex
    send(shop, ann, "Invoice", section="activity")
    send(shop, bob, "For Bob")
    tokens = {who: shop.call("POST", f"/recipients/{who}/token")["token"] for who in (ann, bob)}
    props = json.dumps({"server": shop.url, "tokens": tokens, "recipient": ann})
    html = run("node", "site/server.js", props, cwd=folder)
    assert f'data-react="{version}.' in html
    assert html.count("idle idle listed:0 counts:0,0,0") == 2
    (folder / "site" / "index.html").write_text(html)

    complaints, streams = [], follow_streams(page)
    page.on("console", lambda line: line.type in ("error", "warning") and complaints.append(line))
    early, titles = page.locator("#early"), page.locator("#list .title")

    def change(**props):
        page.evaluate("change", props)

    with vite(folder, shop, "preview", "--outDir", "site") as address:
        page.goto(address)
        expect(early).to_have_text("live ready listed:1 counts:1,1,1")
        page.evaluate("hydrateLate()")
        expect(page.locator("#late")).to_have_text("live ready listed:1 counts:1,1,1")

        # Rendering again, with new callbacks, keeps the stream.
        [stream] = streams
        change(q="parcel")
        expect(titles).to_have_count(0)
        send(shop, ann, "Parcel", action={"type": "url", "param": address})
        expect(titles).to_have_text(["Parcel"])
        with page.expect_response(lambda answer: answer.request.method == "POST"):
            page.get_by_role("button", name="Read these").click()
        expect(early).to_contain_text("listed:2 counts:1,1,")
        change(q=None)
        expect(titles).to_have_text(["Parcel", "Invoice"])
        assert (streams, page.evaluate("heard.messages")) == ([stream], ["Parcel"])

        titles.first.click()
        expect(titles).to_have_text(["Invoice"])
        page.get_by_role("button", name="Revert archived").click()
        expect(titles).to_have_text(["Parcel", "Invoice"])

        panel = page.locator("notify-inbox.ours .panel")
        expect(panel).to_be_hidden()
        page.evaluate("inbox.current.open()")
        expect(panel.get_by_role("heading", name="Post")).to_be_visible()
        panel.locator(".message .open", has_text="Parcel").click()
        assert (page.evaluate("heard.actions"), len(page.context.pages)) == (["url"], 1)
        change(locale="ar")
        expect(page.locator("notify-inbox .root")).to_have_attribute("dir", "rtl")
        page.evaluate("inbox.current.close()")

        change(recipient=bob, inline=True)
        expect(titles).to_have_text(["For Bob"])
        expect(panel.get_by_role("listitem")).to_contain_text(["For Bob"])
        shown = {line for line in page.evaluate("heard.shown") if line.startswith(bob)}
        assert (shown, len(streams)) == ({f"{bob}: For Bob"}, 1)
        change(recipient=None, inline=False)
        expect(early).to_contain_text("listed:0 counts:0,0,0")
        expect(panel).to_be_hidden()
        assert [line.text for line in complaints] == []

        change(token="no longer valid")
        page.wait_for_function("heard.expired")
        change(token=tokens[ann])
        expect(titles).to_have_text(["Parcel", "Invoice"])
        expect(early).to_contain_text("live")
        page.route("**/archive", lambda route: route.abort())
        titles.first.click()
        page.wait_for_function("heard.errors.length")
        expect(titles).to_have_text(["Parcel", "Invoice"])

        [stream] = streams
        with page.expect_event("requestfailed", lambda call: call is stream):
            page.evaluate("root.unmount()")
