from core.rendering import literal_markdown, sandbox
from core.rendering.sized_cache import SizedCache


def markdown(body, **fields):
    return {"title": "Order", "format": "markdown", "body": body, **fields}


def send(api, content, expect=202):
    body = {"to": "ada", "channels": ["in_app"], "content": content}
    return api.post("/notifications", body, expect=expect)


def bodies(inbox):
    return [(m["body"], m["body_html"]) for m in inbox.get("/messages", expect=200)["items"]]


def test_the_body_stays_plain_and_an_edit_keeps_the_format(api, inbox):
    path = "/notifications/" + send(api, markdown("It **shipped**"))["id"]
    assert bodies(inbox) == [("It shipped", "<p>It <strong>shipped</strong></p>")]
    api.patch(path, {"content": {"body": "*Late*"}}, expect=200)
    assert bodies(inbox) == [("Late", "<p><em>Late</em></p>")]
    assert api.get(path, expect=200)["content"] == markdown("*Late*")
    api.patch(path, {"content": {"format": "text"}}, expect=200)
    assert bodies(inbox) == [("*Late*", None)]


def test_search_finds_the_text_that_is_shown(api, inbox):
    send(api, markdown("re**shipped** order\\_id caf&eacute;\n\n[x]: https://hidden.example"))
    locales = {"en": markdown("un**paid** bill\\_no **{{ item }}**", title="Bill")}
    api.post("/templates", {"code": "bill", "status": "active", "locales": locales}, expect=201)
    api.post(
        "/notifications", {"to": "ada", "template": "bill", "data": {"item": "tea"}}, expect=202
    )
    for query in ("reshipped", "order_id", "cafe"):
        assert inbox.titles(q=query) == ["Order"], query
    for query in ("unpaid", "bill_no", "tea"):
        assert inbox.titles(q=query) == ["Bill"], query
    assert inbox.titles(q="hidden") == inbox.titles(q="eacute") == []


def test_a_page_calls_the_sandbox_once_and_then_not_at_all(api, inbox, monkeypatch):
    for number in range(5):
        send(api, markdown(f"*{number}*"))
    monkeypatch.setattr(literal_markdown, "_cache", SizedCache(1_000_000))
    asked, ask = [], sandbox.Sandbox.ask
    monkeypatch.setattr(sandbox.Sandbox, "ask", lambda *args: asked.append(1) or ask(*args))
    assert [text for text, _ in bodies(inbox)] == list("43210")
    assert len(bodies(inbox)) == 5
    assert len(asked) == 1


def test_a_send_is_refused_for_too_much_markup_or_a_foreign_link(api, ada):
    assert "more than 4,000 marks" in str(send(api, markdown("*a* " * 2001), expect=400))
    api.patch("/app", {"link_hosts": ["shop.example"]}, expect=200)
    send(api, markdown("[a](https://shop.example/)"))
    refusal = str(send(api, markdown("[a](https://other.example/)"), expect=400))
    assert "content.body" in refusal
    assert "other.example is not in this app's link_hosts" in refusal


def test_a_preview_shows_each_channels_form(api):
    locales = {"en": markdown("**{{ v }}**")}
    api.post("/templates", {"code": "t", "locales": locales}, expect=201)

    def preview(channel):
        return api.post("/templates/t/render", {"data": {"v": "*"}, "channel": channel}, expect=200)

    assert preview("in_app")["body_html"] == "<p><strong>*</strong></p>"
    assert ">*</strong>" in preview("email")["html"]
    assert (preview("sms")["body"], preview("chat")["body"]) == ("*", "**\\***")
