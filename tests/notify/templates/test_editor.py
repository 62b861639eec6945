import pytest
from playwright.sync_api import expect

from notify.assets.models import Asset
from notify.templates.models import Layout, Partial, Template
from tests.fixtures.assets import image_bytes

pytestmark = [pytest.mark.extra, pytest.mark.django_db(transaction=True)]

PAGES = "templates/template"


def click(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def card(page, name):
    return page.get_by_role("group", name=name, exact=True).first


def save(page, outcome="successfully"):
    click(page, "Save")
    expect(page.get_by_text(outcome).first).to_be_visible()


def test_an_editor_builds_a_mail_of_blocks_and_finds_it_again(
    open_console, barriers, configure, live_server
):
    configure(public_url=live_server.url)
    page = open_console(f"{PAGES}/add/", viewport={"width": 1440, "height": 1000})
    mail, keys = page.frame_locator("iframe"), page.keyboard
    page.locator("#id_code").fill("Spring news")
    page.get_by_role("button", name="Newsletter").click()
    expect(mail.locator(".n-card")).to_contain_text("Hello Ada Lovelace,")
    page.get_by_label("Title", exact=True).fill("News")
    save(page, "Block 1 (Image): Choose an image.")

    with page.expect_file_chooser() as chooser:
        click(page, "Upload")
    file = {"name": "cat.png", "mimeType": "image/png", "buffer": image_bytes(size=(60, 15))}
    chooser.value.set_files(file)
    expect(mail.locator("img")).to_have_js_property("naturalWidth", 60)
    card(page, "4. Button").get_by_label("Link").fill("example.com/news")

    click(page, "Add: Text")  # The first column's.
    keys.type("Order ")
    written = card(page, "Column 1").get_by_role("group", name="3. Text")
    click(written, "Insert a variable")
    keys.type("order.id")
    keys.press("Enter")
    expect(page.locator('[data-part="error"]')).to_contain_text("Block 6 (Columns): `order")
    written.get_by_role("button", name="Bold").press("Enter")
    keys.type(" now")
    page.get_by_role("button", name="Add sample data").click()
    card(page, "Sample data").get_by_label("Value", exact=True).fill("<17>")
    expect(mail.locator(".n-card")).to_contain_text("Order <17> now")
    expect(mail.locator("strong")).to_have_text("now")

    # By keyboard into the next column, by mouse to the top; and a removal is undone.
    written.get_by_role("button", name="Drag").press("ArrowDown")
    expect(page.get_by_text("Moved to: Column 2, 1. Text")).to_be_visible()
    card(page, "2. Heading").get_by_role("button", name="Drag").drag_to(
        card(page, "1. Image"), target_position={"x": 50, "y": 5}
    )
    click(card(page, "3. Text"), "Remove")
    click(page, "Undo")
    click(card(page, "5. Divider"), "Remove")
    card(page, "3. Text").get_by_role("textbox").click()
    keys.press("Control+End")
    click(card(page, "3. Text"), "Link")
    keys.type("example.com/a")
    keys.press("Enter")
    keys.type("!")
    expect(mail.locator(".n-card")).to_contain_text("example.com/a!")
    expect(mail.get_by_role("link", name="https://example.com/a")).to_be_visible()

    def columns_are_side_by_side():
        left, right = (mail.locator(".n-column").nth(at).bounding_box() for at in (0, 1))
        return left["y"] == right["y"]

    assert columns_are_side_by_side()
    click(page, "Phone")
    expect(mail.locator("html")).to_have_js_property("clientWidth", 375)
    assert not columns_are_side_by_side()
    assert barriers(page) == []

    with page.expect_event("dialog") as leaving:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.get_by_role("link", name="Images").first.click(no_wait_after=True)
    assert leaving.value.type == "beforeunload"
    save(page)

    template = Template.objects.get(code="spring-news")
    blocks = template.locales["en"]["blocks"]
    assert [block["type"] for block in blocks] == ["heading", "image", "text", "button", "columns"]
    assert (blocks[1]["url"], blocks[3]["url"]) == (
        Asset.objects.get().url,
        "https://example.com/news",
    )
    assert "{{ order.id }}<strong>" in blocks[4]["columns"][1][0]["html"]
    assert template.sample_data == {"order": {"id": "<17>"}}

    phone = {"viewport": {"width": 375, "height": 800}, "color_scheme": "dark"}
    again = open_console(f"{PAGES}/{template.pk}/change/", **phone)
    expect(card(again, "Column 2")).to_contain_text("Order {{ order.id }} now")
    expect(again.frame_locator("iframe").locator("strong")).to_have_text("now")
    assert barriers(again) == []
    save(again)
    assert Template.objects.get().version == 1

    page.goto(f"{PAGES}/{template.pk}/change/")
    click(page, "HTML")
    expect(page.get_by_text("Saving this replaces the blocks")).to_be_visible()
    click(page, "Start from the HTML of the blocks")
    expect(page.get_by_role("textbox", name="HTML")).not_to_be_empty()
    save(page)
    assert Template.objects.get().locales["en"].keys() == {"title", "html"}


def test_an_editor_writes_each_channel_and_locale_and_loses_no_field(open_console, make_template):
    others = {"card": {"fields": [{"label": "A", "value": "1"}]}}
    others["action"] = {"type": "url", "param": "https://example.com"}
    push = {"push": {"body": None, "badge": 3}}
    template = make_template(content={"title": "T", "overrides": push} | others)
    page = open_console(f"{PAGES}/{template.pk}/change/")
    shown = page.locator('[data-part="preview"]')
    page.get_by_label("Title", exact=True).fill("Hello ")
    click(page, "Insert a variable")
    page.get_by_label("If it is empty, show").fill("you")
    page.get_by_role("button", name="Their name").click()
    expect(shown).to_contain_text("Hello Ada Lovelace")
    page.get_by_label("Text for").select_option("push")
    page.get_by_label("Summary").fill("Short")

    page.get_by_label("Another language").fill("German")
    page.get_by_label("Another language").press("Enter")
    page.get_by_label("Text for").select_option("sms")
    page.get_by_label("Body", exact=True).fill("Hallo")
    expect(shown).to_contain_text("Hallo")
    save(page)
    push["push"]["summary"] = "Short"
    shared = {"title": 'Hello {{ recipient.name | default("you") }}'} | others
    assert Template.objects.get().locales == {
        "en": shared | {"overrides": push},
        "de": shared | {"overrides": push | {"sms": {"body": "Hallo"}}},
    }


def test_stored_markup_runs_nothing_in_the_preview_or_the_editor(open_console, make_template):
    html = "<p>Untouched</p><script>document.querySelector('p').textContent = 'Ran'</script>"
    rich = "<div x-data x-init=\"document.title = 'Ran'\">Plain</div>"
    blocks = {"email": {"blocks": [{"type": "text", "html": rich}]}}
    locales = {"en": {"title": "T", "html": html}, "de": {"title": "T", "overrides": blocks}}
    template = make_template(locales=locales)
    page = open_console(f"{PAGES}/{template.pk}/change/", role="viewer")
    expect(page.frame_locator("iframe").locator("p")).to_have_text("Untouched")
    expect(page.get_by_label("Title", exact=True)).not_to_be_editable()
    click(page, "German")
    page.get_by_label("Text for").select_option("email")
    expect(page.locator("trix-editor")).to_have_text("Plain")
    expect(page.locator("trix-editor")).to_have_attribute("contenteditable", "false")
    assert page.title() != "Ran"


def test_an_editor_chooses_markdown_or_writes_mjml(open_console, make_template):
    template = make_template(content={"title": "T", "body": "**Bold**"})
    page = open_console(f"{PAGES}/{template.pk}/change/")
    mail, box = page.frame_locator("iframe"), page.get_by_role("textbox", name="MJML")
    click(page, "Email")
    page.get_by_label("Format", exact=True).select_option("markdown")
    expect(mail.locator("strong")).to_have_text("Bold")

    click(page, "MJML")
    box.fill("<mjml>\n<mj-nope />")
    expect(page.locator('[data-part="error"]')).to_contain_text("line 2: there is no component")
    column = "<mj-column><mj-text><h1>{{ 1 + 1 }}</h1></mj-text></mj-column>"
    mjml = f"<mjml><mj-body><mj-section>{column}</mj-section></mj-body></mjml>"
    box.fill(mjml)
    expect(mail.locator("h1")).to_have_text("2")
    expect(mail.locator("h1")).to_be_visible()

    Template.objects.update(sample_data={"edited": "meanwhile"})
    save(page, "Someone else changed this")
    expect(box).to_have_value(mjml)
    save(page)
    saved = {"title": "T", "body": "**Bold**", "format": "markdown", "mjml": mjml}
    assert Template.objects.get().locales == {"en": saved}


def test_a_layout_of_blocks_shows_a_partial_of_blocks(open_console, barriers):
    page = open_console("templates/partial/add/")
    mail = page.frame_locator("iframe")
    page.locator("#id_name").fill("Sign off")
    click(page, "Add: Text")
    page.keyboard.type("Kind regards")
    expect(mail.get_by_text("Kind regards").last).to_be_visible()
    save(page)
    assert Partial.objects.get().blocks == [{"type": "text", "html": "<div>Kind regards</div>"}]

    page.goto("templates/layout/add/")
    page.locator("#id_name").fill("Letter")
    click(page, "Add: Partial")
    page.keyboard.type("sign")
    page.get_by_role("option", name="Sign off").click()
    expect(mail.locator(".n-card")).to_contain_text("stands here. Kind regards")
    assert barriers(page) == []
    save(page)
    assert Layout.objects.get().blocks == [
        {"type": "content"},
        {"type": "partial", "code": "sign-off"},
    ]
