import re
from io import BytesIO

import pytest
from babel.messages.mofile import read_mo
from babel.messages.pofile import read_po

from notify.console import catalogue

REFRESH = "Run: python -m notify.console.catalogue"


@pytest.fixture(scope="module", params=catalogue.LOCALES)
def refreshed(request):
    return request.param, catalogue.refreshed(request.param)


def test_every_message_is_translated(refreshed):
    assert catalogue.untranslated(refreshed[1]) == [], REFRESH


def test_the_files_are_current(refreshed):
    locale, messages = refreshed

    def pairs(read, content):
        return {(str(each.id), str(each.string)) for each in read(BytesIO(content)) if each.id}

    for suffix, read in (("po", read_po), ("mo", read_mo)):
        shipped = pairs(read, catalogue.path_of(locale, suffix).read_bytes())
        assert shipped ^ pairs(read, catalogue.as_files(messages)[suffix]) == set(), REFRESH


def test_translations_keep_their_placeholders(refreshed):
    def marks(text):
        return sorted(re.findall(r"%(?:\(\w+\))?[sd]|\{\w*\}|</?\w+>", str(text)))

    singulars = (each for each in refreshed[1] if each.id and each.string and not each.pluralizable)

    assert [each.id for each in singulars if marks(each.id) != marks(each.string)] == []


def test_the_switch_changes_the_admin_and_not_the_api(admin_client, api, send, ada):
    sent = send()

    admin_client.post("/admin/language/", {"language": "zh-hans"})

    assert "仪表盘" in admin_client.get("/admin/").text
    assert "已放入收件箱。" in admin_client.get("/admin/explain/", {"q": "ada"}).text
    assert "用户名" in admin_client.get("/admin/channels/account/add/?provider=smtp").text
    steps = api.get(f"/notifications/{sent['id']}/explain", expect=200)["steps"]
    assert steps[0]["detail"] == "Notify accepted it."
