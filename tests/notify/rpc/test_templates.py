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
    assert 'lang="zh-CN"' in in_chinese["content"].pop("html")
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


def test_mjml_partials_and_layouts(rpc):
    mjml = '<mjml><mj-body>{{ content }}{% include "footer" %}</mj-body></mjml>'
    footer = rpc.CreatePartial(code="footer", source="<mj-raw>Bye</mj-raw>")
    layout = rpc.CreateLayout(code="card", mjml=mjml)
    locales = {"en": {"title": "T", "mjml": mjml.replace("{{ content }}", "")}}
    assert rpc.CreateTemplate(code="a", locales=locales)["locales"] == locales
    assert (rpc.GetPartial(code="footer"), rpc.GetLayout(code="card")) == (footer, layout)
    assert (rpc.ListPartials(), rpc.ListLayouts()) == ({"items": [footer]}, {"items": [layout]})

    rpc.UpdatePartial(code="footer", source="<mj-raw>Ciao</mj-raw>", version=1)
    assert "Ciao" in rpc.RenderTemplate(code="a")["content"]["html"]
    assert "templates: a; layouts: card" in rpc.refused("DeletePartial", code="footer").message

    rpc.UpdateLayout(code="card", name="Card", version=1)
    rpc.UpdateTemplate(code="a", type="news", version=1)
    for kind, code in {"Template": "a", "Layout": "card", "Partial": "footer"}.items():
        assert rpc.refused(f"Update{kind}", code=code, version=1)[1] == "CONFLICT"
        getattr(rpc, f"Delete{kind}")(code=code)


def test_blocks_come_back_as_they_were_given(rpc):
    blocks = [{"type": "heading", "text": "Hi", "level": 2}]
    locales = {"en": {"title": "T", "blocks": blocks}}
    assert rpc.CreateTemplate(code="a", locales=locales)["locales"] == locales
    assert rpc.CreatePartial(code="a", blocks=blocks)["blocks"] == blocks
    assert "Hi</h2>" in rpc.RenderTemplate(code="a")["content"]["html"]


def test_a_template_in_use_is_kept(rpc, make_template, make_rule):
    make_template("sale")
    make_rule("paid", template="sale")
    assert "rules: paid" in rpc.refused("DeleteTemplate", code="sale").message
