"""Blocks, images and an app's strings through a backup and a push; digests of a deleted tenant."""

from io import StringIO
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command

from notify.privacy.tenants.erasure import finish_tenant_erasures
from tests.fixtures.assets import image_bytes
from tests.notify.workflows.steps import GATHER, LISTED

STRINGS = {"en": {"stop_all": "No more, thanks"}}


@pytest.fixture
def image(api, upload_image, make_template):
    """It is shown by the template "welcome", whose blocks have a partial and a layout of blocks."""
    stored = upload_image()
    api.patch("/app", {"strings": STRINGS}, expect=200)
    api.post("/partials", {"code": "sign", "source": "<p>Yours, Acme</p>"}, expect=201)
    frame = [{"type": "heading", "text": "Acme News"}, {"type": "content"}]
    api.post("/layouts", {"code": "frame", "blocks": frame}, expect=201)
    blocks = [{"type": "image", "url": stored["url"]}, {"type": "partial", "code": "sign"}]
    make_template(content={"title": "Hi", "blocks": blocks}, layout="frame")
    return stored


def rendered(api):
    return api.post("/templates/welcome/render", {"channel": "email"}, expect=200)


@pytest.mark.django_db(transaction=True)
def test_a_restore_brings_back_blocks_images_and_strings(api, image, client, tmp_path):
    before = rendered(api), api.get("/configuration", expect=200)
    call_command("backup", str(tmp_path / "all.zip"), stdout=StringIO(), stderr=StringIO())
    api.delete("/templates/welcome", expect=204)
    api.delete(f"/assets/{image['id']}", expect=204)

    call_command("restore", str(tmp_path / "all.zip"), "--replace", stdout=StringIO())

    assert (rendered(api), api.get("/configuration", expect=200)) == before
    assert client.get(urlsplit(image["url"]).path).content == image_bytes()


def test_a_push_carries_blocks_and_strings_to_another_app(api, other_api, image):
    pulled = api.get("/configuration", expect=200)

    other_api.post("/configuration", pulled, expect=200)

    assert other_api.get("/configuration", expect=200) == pulled
    assert other_api.get("/app", expect=200)["strings"] == STRINGS
    assert all(x in str(rendered(other_api)) for x in (image["url"], "Acme News", "Yours, Acme"))
    assert other_api.post("/configuration", pulled, expect=200)["updated"] == 0

    pulled["app"]["strings"] = {"de": {"stop_all": "Nein danke"}}
    other_api.post("/configuration", pulled, expect=200)
    assert other_api.get("/configuration", expect=200) == pulled


def test_an_image_stays_while_a_broadcast_has_yet_to_show_it(
    api, upload_image, start_broadcast, compose
):
    image = upload_image()
    content = {"title": "Sale", "html": f'<img src="{image["url"]}">'}
    job = start_broadcast(content=content, send_at="2999-01-01T00:00:00Z")
    unfinished = compose()
    unfinished.do("save", editor="blocks", blocks=[{"type": "image", "url": image["url"]}])
    ids = [job["id"], unfinished.url.split("/")[-3]]

    assert api.delete(f"/assets/{image['id']}", expect=409)["details"] == {"broadcasts": ids}

    for each in ids:
        api.post(f"/broadcasts/{each}/cancel", expect=200)
    api.delete(f"/assets/{image['id']}", expect=204)


def test_deleting_a_tenant_ends_its_open_digest_and_no_other(
    api, ada, make_workflow, send, advance, shown_to
):
    make_workflow(GATHER, LISTED)
    for n, tenant in enumerate(["acme", "globex", None] * 2):
        send(workflow="flow", data={"n": n}, tenant=tenant)
        advance()

    api.delete("/tenants/acme")
    finish_tenant_erasures()
    send(workflow="flow", data={"n": 9}, tenant="acme")
    advance()
    advance(60)

    assert sorted(shown_to()) == ["1: 9", "2: 1 4", "2: 2 5"]
