"""Templates from the send to the mail server and the inbox."""

import pytest

from tests.fixtures.receivers import Answer

ADA = {"id": "ada", "name": "O'Neil & <Co>", "email": "ada@example.com"}


def send(api, expect=202, **fields):
    return api.post("/notifications", {"to": ADA, "template": "welcome"} | fields, expect=expect)


def test_a_mail_has_one_subject_line_and_each_value_escaped_once(
    api, as_recipient, make_template, make_account, smtp_server, deliver
):
    make_account("smtp", smtp_server.config)
    layout = '<style>p {color: red}</style>{{ content }}<a href="{{ unsubscribe_url }}">Leave</a>'
    api.post("/layouts", {"code": "brand", "html": layout}, expect=201)
    content = {"title": "{{ recipient.name }}: {{ note }}", "html": "<p>{{ recipient.name }}</p>"}
    make_template(content=content, layout="brand")
    send(api, data={"note": "Hi\r\nBcc: eve@example.com"})
    deliver()

    [received] = smtp_server.received
    mail = received.message
    assert received.recipients == ["ada@example.com"]
    assert mail["Subject"] == "O'Neil & <Co>: Hi Bcc: eve@example.com"
    html, text = (mail.get_body([kind]).get_content() for kind in ("html", "plain"))
    assert '<p style="color: red;">O&#x27;Neil &amp; &lt;Co&gt;</p>' in html
    link = mail["List-Unsubscribe"].strip().strip("<>")
    assert text.splitlines()[:3] == ["O'Neil & <Co>", "", f"Leave ({link})"]
    [message] = as_recipient("ada").get("/messages", expect=200)["items"]
    assert message["title"] == mail["Subject"]


def test_a_retry_has_the_old_text_whatever_happens_to_the_template(
    api, as_recipient, make_template, make_account, receiver, deliver, pass_time
):
    make_account("webhook", {"url": receiver.url, "secret": "whsec_" + "a" * 32})
    make_template(content={"title": "Old, {{ recipient.name }}"})
    receiver.script(Answer(503))
    sent = send(api, channels=["webhook"])
    deliver()

    edit = {"locales": {"en": {"title": "New"}}, "status": "active"}
    api.patch("/templates/welcome", edit, expect=200)
    api.put("/recipients/ada", {"name": "Renamed"}, expect=200)
    send(api, to="ada", channels=["in_app"])
    api.delete("/templates/welcome", expect=204)
    pass_time(120)
    deliver()

    old = "Old, O'Neil & <Co>"
    assert [call.json["data"]["content"]["title"] for call in receiver.received] == [old, old]
    inbox = as_recipient("ada").get("/messages", expect=200)["items"]
    assert [message["title"] for message in inbox] == ["New", old]
    assert api.get(f"/notifications/{sent['id']}", expect=200)["template_version"] == 1


def test_each_recipient_gets_their_locale_and_zone(api, as_recipient, make_template):
    title = "{{ due | datetime }}"
    make_template(locales={"en": {"title": f"Due {title}"}, "zh": {"title": f"截止 {title}"}})
    to = [{"id": "li", "locale": "zh_CN", "timezone": "Asia/Shanghai"}, {"id": "bo"}]
    send(api, to=to, data={"due": "2030-01-31T20:00:00Z"})
    titles = [
        as_recipient(who).get("/messages").json()["items"][0]["title"] for who in ("li", "bo")
    ]
    assert titles == ["截止 2030年2月1日 04:00", "Due Jan 31, 2030, 8:00\u202fPM"]


def test_someone_with_no_locale_gets_the_templates_default(api, as_recipient, make_template):
    make_template(locales={"en": {"title": "Hello"}, "fr": {"title": "Salut"}}, default_locale="fr")
    send(api)
    [message] = as_recipient("ada").get("/messages", expect=200)["items"]
    assert message["title"] == api.post("/templates/welcome/render").json()["title"] == "Salut"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "`name` is undefined"),
        ({"variables": ["plan"]}, "`plan`"),
        ({"content": {"title": "{{ '' }}"}}, "title is empty"),
        ({"content": {"title": "T", "icon_url": "{{ 'javascript:1' }}"}}, "icon_url"),
    ],
)
def test_a_send_that_cannot_be_rendered_is_refused_whole(api, make_template, fields, words):
    make_template(**fields)
    error = send(api, expect=422)
    assert (error["code"], words in error["message"]) == ("TEMPLATE_RENDER_ERROR", True)
    assert api.get("/notifications", expect=200)["items"] == []


@pytest.mark.parametrize("status", ["draft", "archived"])
def test_only_an_active_template_sends(api, make_template, status):
    make_template(status=status)
    assert send(api, expect=404, data={"name": "Ada"})["code"] == "TEMPLATE_NOT_FOUND"
