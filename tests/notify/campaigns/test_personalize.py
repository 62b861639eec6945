"""`personalize` makes a broadcast's own content a template's source."""

from core.models import Notification, Recipient
from notify.templates.models import Template

GREETING = {"title": "Hi {{ recipient.name }}", "body": "**{{ offer }}**", "format": "markdown"}


def test_each_person_gets_their_own_values(api, news, mails, broadcast):
    Recipient.objects.filter(external_id="u1").update(name="<b>*Bo*</b>")
    content = GREETING | {"body": "**{{ offer }}** for {{ recipient.name }}"}

    broadcast(news, channels=["email"], content=content, data={"offer": "20%"}, personalize=True)

    got = {mail["To"].addresses[0].username: mail for mail in mails()}
    assert got["u0"]["Subject"] == "Hi Grace Hopper"
    html = got["u1"].get_body(("html",)).get_content()
    assert ">20%</strong> for &lt;b&gt;*Bo*&lt;" in html
    notification = Notification.objects.get()
    assert (notification.template, notification.template_version) == ("", None)
    assert not Template.objects.exists()


def test_without_it_content_stays_as_written(news, mails, broadcast):
    broadcast(news, channels=["email"], content=GREETING)

    assert {mail["Subject"] for mail in mails()} == {"Hi {{ recipient.name }}"}


def test_mistakes_are_refused_under_their_own_path(news, start_broadcast):
    variants = [{"name": "a"}, {"name": "b", "content": {"title": "Hi {{ recipient.name "}}]
    refused = start_broadcast(
        news, content={"title": "Hi"}, variants=variants, personalize=True, expect=400
    )
    assert list(refused["details"]) == ["variants.1.content.title"]

    refused = start_broadcast(news, content={"title": "{{ offer }}"}, personalize=True, expect=422)
    assert "`offer` is undefined" in refused["message"]


def test_a_filled_in_link_obeys_the_apps_hosts(app, news, broadcast):
    app.link_hosts = ["shop.example.com"]
    app.save()
    action = {"type": "url", "param": "https://other.example.com/{{ recipient.id }}"}

    job = broadcast(news, content={"title": "Hi", "action": action}, personalize=True)

    assert (job["success_count"], job["failure_count"]) == (0, 2)
