"""Blocks, from the API to the mail server."""

import pytest
from lxml.html import document_fromstring

from core.rendering.mail.block_marks import MARK
from notify.manifests.apply import apply
from notify.manifests.documents import dump, load
from notify.manifests.export import export
from notify.templates.blocks import blocks_html
from notify.templates.blocks.schemas import MAX_BLOCKS

HOSTILE = '"><script>alert(1)</script>{{ 7 * 7 }}'
DIVIDER, CONTENT = {"type": "divider"}, {"type": "content"}


def text(html):
    return {"type": "text", "html": html}


def button(url, label="Go"):
    return {"type": "button", "label": label, "url": url}


def heading(words):
    return {"type": "heading", "text": words}


@pytest.fixture
def shown(api, make_template):
    def render(*blocks, expect=200, data=None, **fields):
        make_template(content={"title": "Subject", "blocks": list(blocks)}, **fields)
        request = {"channel": "email", "data": data or {}}
        return api.post("/templates/welcome/render", request, expect=expect)

    return render


def test_a_mail_of_blocks_has_the_brand_a_text_part_and_values_as_text(
    api, as_recipient, make_template, make_account, smtp_server, deliver, upload_image
):
    make_account("smtp", smtp_server.config)
    brand = {"name": "Acme", "footer": "1 Main Street", "color": "#ffd400"}
    api.patch("/app", {"brand": brand}, expect=200)
    image = {"type": "image", "url": upload_image()["url"], "alt": "{{ recipient.name }}"}
    link = "https://example.com/?q={{ query }}"
    columns = [[text("<div>Left {{ none | default(&quot;a&amp;b&quot;) }}</div>")], [button(link)]]
    blocks = [heading("Hi {{ recipient.name }}"), image, {"type": "columns", "columns": columns}]
    make_template(content={"title": "News", "body": "For the inbox", "blocks": blocks})
    to = {"id": "ada", "name": HOSTILE, "email": "ada@example.com"}
    send = {"to": to, "template": "welcome", "data": {"query": "a b&admin=1"}}
    api.post("/notifications", send, expect=202)
    deliver()

    mail = smtp_server.received[0].message
    html, plain = (mail.get_body([kind]).get_content() for kind in ("html", "plain"))
    page = document_fromstring(html)
    assert [h1.text for h1 in page.iter("h1")] == [f"Hi {HOSTILE}"]
    assert not page.xpath("//script")
    assert [(img.get("src"), img.get("alt")) for img in page.iter("img")] == [
        (image["url"], HOSTILE)
    ]
    [go] = page.find_class("n-button")
    assert go.get("href") == "https://example.com/?q=a%20b%26admin%3D1"
    assert "background-color:#ffd400;color:#000000" in go.get("style")
    assert "1 Main Street" in html
    assert "prefers-color-scheme:dark" in html
    assert MARK not in html
    assert {"Left a&b", f"Go ({go.get('href')})"} <= set(plain.splitlines())
    [message] = as_recipient("ada").get("/messages", expect=200)["items"]
    assert message["body"] == "For the inbox"


def test_a_tenant_has_its_own_colours_even_in_a_layout_of_html(api, shown):
    api.put("/tenants/acme", {"brand": {"color": "#006633"}}, expect=200)
    layout = "<style>a {color: red}</style><main>{{ content }}</main>"
    api.post("/layouts", {"code": "own", "html": layout}, expect=201)
    shown(button("https://example.com"), text("color:#4f46e5"), layout="own")
    request = {"channel": "email", "tenant": "acme"}
    page = document_fromstring(api.post("/templates/welcome/render", request, expect=200)["html"])
    style = page.xpath("//main//a")[0].get("style").replace(" ", "")
    assert "background-color:#006633;color:#ffffff" in style
    assert "color:#4f46e5" in page.text_content()


def test_rich_text_keeps_only_what_a_mail_can_show(shown):
    written = (
        '<div onclick="x()">A <b style="x">b</b><img src=x onerror=x()><script>x()</script>'
        '&lt;i&gt; {% if 1 &lt; 2 %}<a href="mailto:a@b.c" id="x">yes</a>'
        "{%&nbsp;endif %}{% raw %}&lt;u&gt;{% endraw %}</div><ul><li>One</ul></div></td></table>"
    )
    mail = shown(text(written))
    assert mail["body"].startswith("A b<i> yes (mailto:a@b.c)<u>\n\n- One")
    assert "x()" not in mail["html"]
    assert 'id="x"' not in mail["html"]
    assert "<strong>b</strong>" in mail["html"]


@pytest.mark.parametrize(
    "block",
    [
        button("{{ url }}"),
        button("{{ url if url else 'https://example.com' }}"),
        text('<a href="{{ url }}">Here</a>'),
        {"type": "image", "url": "{{ url }}"},
        {"type": "image", "url": "https://example.com/a.png", "link": "{{ url }}"},
    ],
)
def test_a_value_cannot_make_a_link_to_a_script_or_a_forbidden_host(api, shown, block):
    api.patch("/app", {"link_hosts": ["example.com"]}, expect=200)
    assert "https://example.com/ok" in shown(block, data={"url": "https://example.com/ok"})["html"]
    for url, words in {"javascript:x()": "not a web address", "https://evil.test": "host"}.items():
        refused = api.post("/templates/welcome/render", {"data": {"url": url}}, expect=422)
        assert words in refused["message"]


def test_a_button_whose_link_is_empty_is_left_out(shown):
    mail = shown(
        button("{{ none }}", "Gone"), button("{{ view_url }}", "Gone"), data={"none": None}
    )
    assert "Gone" not in mail["html"]


@pytest.mark.parametrize(
    ("blocks", "words"),
    [
        ([DIVIDER, button("")], "blocks: Block 2 (Button): It needs a label and a link."),
        ([text('<a href="javascript:x()">a</a>')], "is not a web address"),
        ([button("https://other.test")], "does not allow links to"),
        ([button("{% if a %}https://example.com{% endif %}")], "no conditions"),
        ([text("a\nb"), text("{{ <b>name</b> }}")], "Block 2 (Text): A variable is not closed"),
        ([text("a\nb"), heading("{{ a | nope }}")], "Block 2 (Heading): there is no filter"),
        ([{"type": "columns", "columns": [[], [heading(" ")]]}], "Column 2, Heading: Write"),
        ([{"type": "partial", "code": "nope"}], "Block 1 (Partial): there is no partial"),
        ([CONTENT], "Only a layout"),
        ([{"type": "video"}], "'video'"),
        ([{"type": "columns", "columns": [[DIVIDER] * MAX_BLOCKS, []]}], "at most 200 blocks"),
        ([text("<br>" * 15_000 + "a")] * 9, "more than 512 KiB"),
    ],
)
def test_a_mistake_names_its_block(api, blocks, words):
    api.patch("/app", {"link_hosts": ["example.com"]}, expect=200)
    template = {"code": "t", "locales": {"en": {"title": "T", "blocks": blocks}}}
    assert words in api.post("/templates", template, expect=400)["message"]


def test_html_replaces_blocks_and_the_earlier_version_keeps_them(app, api, shown):
    blocks = [heading("One"), button("https://example.com")]
    before = shown(*blocks)["html"]
    compiled = {"title": "Subject", "html": blocks_html(app, blocks)}
    both = {"locales": {"en": compiled | {"blocks": blocks}}}
    assert "html or blocks" in api.patch("/templates/welcome", both, expect=400)["message"]
    api.patch("/templates/welcome", {"locales": {"en": compiled}}, expect=200)

    assert api.post("/templates/welcome/render", {"channel": "email"}, expect=200)["html"] == before
    versions = api.get("/templates/welcome/versions", expect=200)["items"]
    assert {v["version"]: v["locales"]["en"].get("blocks") for v in versions} == {
        1: blocks,
        2: None,
    }


def test_layouts_and_partials_of_blocks_follow_edits_and_travel_in_a_manifest(
    app, api, other_app, other_api, shown
):
    footer = {"code": "footer", "blocks": [text("Old footer")]}
    frame = {"code": "frame", "blocks": [heading("{{ subject }}!"), CONTENT]}
    frame["blocks"].append({"type": "partial", "code": "footer"})
    assert api.post("/partials", footer, expect=201)["blocks"] == footer["blocks"]
    assert api.post("/layouts", frame, expect=201)["blocks"] == frame["blocks"]
    shown(text("Message"), layout="frame")
    api.patch("/partials/footer", {"blocks": [text("New footer")]}, expect=200)

    exported = load(dump(export(app)).encode())
    assert exported["layouts"] == [frame]
    assert all(change.before == change.after for change in apply(app, exported, {}))
    apply(other_app, {kind: exported[kind] for kind in ("partials", "layouts", "templates")}, {})
    for each in (api, other_api):
        mail = each.post("/templates/welcome/render", {"channel": "email"}, expect=200)
        assert mail["body"].startswith("Subject!\n\nMessage\n\nNew footer")
        assert 'class="n-card"' in mail["html"]
        assert mail["html"].count("<h1") == 1

    assert api.patch("/partials/footer", {"source": "Plain"}, expect=200)["blocks"] == []
    assert api.patch("/layouts/frame", {"html": "{{ content }}"}, expect=200)["blocks"] == []
    refused = api.patch("/layouts/frame", {"blocks": [DIVIDER]}, expect=400)
    assert "block for the message" in refused["message"]


def test_an_image_that_a_template_shows_is_kept(api, shown, upload_image):
    image = upload_image()
    shown({"type": "image", "url": image["url"]})
    assert "templates: welcome" in api.delete(f"/assets/{image['id']}", expect=409)["message"]
    api.delete("/templates/welcome", expect=204)
    api.delete(f"/assets/{image['id']}", expect=204)
