LOCALES = {
    "en": {"title": "Hi {{ recipient.name }}, {{ n }}", "overrides": {"push": {"badge": 2}}},
    "zh-CN": {"title": "你好 {{ n }}"},
}
WELCOME = {"code": "welcome", "status": "active", "variables": ["n"], "locales": LOCALES}


def test_a_template_is_created_edited_and_deleted(rpc):
    created = rpc.CreateTemplate(**WELCOME, type="greeting", channels=["push"])

    assert created.items() >= WELCOME.items()
    assert rpc.GetTemplate(code="welcome") == created
    assert rpc.ListTemplates(status="active") == {"items": [created]}
    assert rpc.ListTemplates(status="draft") == {}
    assert rpc.refused("CreateTemplate", **WELCOME)[:2] == ("ALREADY_EXISTS", "CONFLICT")

    edited = rpc.UpdateTemplate(code="welcome", variables={}, clear=["channels", "locales.zh-CN"])

    assert (edited["version"], edited["active_version"], edited["type"]) == (2, 1, "greeting")
    assert edited["locales"].keys() == {"en"}
    assert not edited.keys() & {"variables", "channels"}

    rpc.DeleteTemplate(code="welcome")
    assert rpc.refused("GetTemplate", code="welcome")[:2] == ("NOT_FOUND", "TEMPLATE_NOT_FOUND")
    assert rpc.refused("GetTemplate").fields.keys() == {"code"}


def test_rendering_is_for_a_person_a_locale_or_a_channel(rpc, ada):
    rpc.CreateTemplate(**WELCOME)
    request = {"code": "welcome", "data": {"n": 1}}

    for_push = rpc.RenderTemplate(**request, recipient={"id": "ada"}, channel="push")
    in_chinese = rpc.RenderTemplate(**request, recipient={"name": "李", "locale": "zh-CN"})

    assert for_push["content"] == {"title": "Hi Ada, 1", "badge": 2}
    assert in_chinese == {"locale": "zh-CN", "version": 1, "content": {"title": "你好 1"}}
    lacking = rpc.refused("RenderTemplate", code="welcome")
    assert lacking[:2] == ("FAILED_PRECONDITION", "TEMPLATE_RENDER_ERROR")


def test_a_template_that_rest_took_in_a_looser_form_is_readable(rpc, make_template):
    overrides = {"sms": {"provider_template": {"id": 7}}, "push": {"badge": "3.0"}, "email": None}
    make_template("loose", {"title": "Hi", "summary": None, "overrides": overrides})

    assert rpc.GetTemplate(code="loose")["locales"]["en"] == {
        "title": "Hi",
        "overrides": {"sms": {"provider_template": {"id": "7"}}, "push": {"badge": 3}},
    }
