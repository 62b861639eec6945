"""The editors' endpoints, which render text that is not yet saved."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, Literal

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.admin.access import require_role
from core.admin.wording import placed, problems_of
from core.content import fields_for
from core.errors import Invalid, NotifyError, TemplateRenderError
from core.models import App
from core.rendering.mail.block_marks import MARK
from core.schemas import Input, parse
from core.validation.plain_data import read_json
from core.vocabulary import Channel, Role
from notify.templates.actions import draft_of
from notify.templates.active import ActiveTemplate
from notify.templates.blocks import blocks_html
from notify.templates.compiler import compile_layout, with_block_named
from notify.templates.models import Layout
from notify.templates.previews import SendOptions, preview
from notify.templates.schemas import LayoutIn, PartialIn, RenderIn, TemplateIn

View = Callable[[HttpRequest], HttpResponse]

_UNDEFINED = re.compile(r"`([\w.]+)` is undefined")
_LOCALE = re.compile(r"^(?:template\.)?locales\.([\w-]+)\.?")
_NAMED_ALREADY = re.compile(r"^(?:template|render|layout|partial)\.|(?:^|\.)blocks$")
_MJML_SECTION = re.compile(r"<mj-(?:section|wrapper|hero)\b")


class _Request(Input):
    app: int


class Draft(_Request):
    template: TemplateIn
    render: RenderIn
    to: str = ""


class SourceDraft(_Request):
    layout: LayoutIn | None = None
    partial: PartialIn | None = None
    render: RenderIn


class BlocksDraft(_Request):
    kind: Literal["template", "layout", "partial"]
    blocks: list[Any]


def _json_view(schema: type[_Request], role: Role) -> Callable[[Callable[[App, Any], Any]], View]:
    def decorate(answer: Callable[[App, Any], Any]) -> View:
        @wraps(answer)
        def view(request: HttpRequest) -> HttpResponse:
            try:
                draft = parse(schema, read_json(request.body))
                require_role(request, draft.app, role)
                return JsonResponse(answer(App.objects.get(pk=draft.app), draft))
            except NotifyError as error:
                missing = _UNDEFINED.search(error.message)
                problem = {"error": in_words(error), "missing": missing and missing[1]}
                return JsonResponse(problem, status=error.status)

        return require_POST(view)

    return decorate


def editor_view(role: Role) -> Callable[[Callable[[App, ActiveTemplate, Draft], Any]], View]:
    def decorate(answer: Callable[[App, ActiveTemplate, Draft], Any]) -> View:
        @wraps(answer)
        def with_template(app: App, draft: Draft) -> Any:
            template = ActiveTemplate.of(app, draft.template.code, draft_of(app, draft.template))
            try:
                return answer(app, template, draft)
            except TemplateRenderError as error:
                [content, *_others] = draft.template.locales.values()
                raise _at_block(error, "html", _blocks_of(content)) from None

        return _json_view(Draft, role)(with_template)

    return decorate


def in_words(error: NotifyError, *, with_locale: bool = False) -> str:
    """The first problem. A block's own message says where it is."""
    path, problem = next(iter(problems_of(error).items()))
    locale = _LOCALE.match(path)
    words = placed(_NAMED_ALREADY.sub("", _LOCALE.sub("", path)), problem)
    return f"{locale[1]}: {words}" if locale and with_locale else words


def _blocks_of(content: dict[str, Any]) -> list[Any]:
    email = (content.get("overrides") or {}).get(Channel.EMAIL) or {}
    if email.get("html") or email.get("mjml"):
        return []
    return fields_for(Channel.EMAIL, content).get("blocks") or []


def _at_block(error: TemplateRenderError, field: str, blocks: list[Any]) -> TemplateRenderError:
    if not blocks or error.details.get("field") != field:
        return error
    return TemplateRenderError(with_block_named(error.message.removeprefix(f"{field}, "), blocks))


@editor_view(Role.VIEWER)
def preview_view(app: App, template: ActiveTemplate, draft: Draft) -> dict[str, Any]:
    return preview(app, template, draft.render).model_dump(mode="json")


@_json_view(SourceDraft, Role.VIEWER)
def source_preview_view(app: App, draft: SourceDraft) -> dict[str, Any]:
    """A layout around a sample message, or a partial as the whole of one."""
    content: dict[str, Any] = {"title": _("The title of a message")}
    if draft.layout:
        layout = Layout(app=app, **draft.layout.given())
        compile_layout(app, layout)
        content["body"] = _("The text of each message stands here.")
        options = SendOptions(layout=layout.code, find_layout=lambda *_args: layout.source)
        field, blocks = "layout", layout.blocks
    elif draft.partial:
        content |= _as_message(draft.partial)
        options, field, blocks = SendOptions(), "html", content.get("blocks", [])
    else:
        raise Invalid.field("layout", "This field is required.")
    version = draft_of(app, parse(TemplateIn, {"code": "preview", "locales": {"en": content}}))
    try:
        shown = preview(app, ActiveTemplate.of(app, "preview", version), draft.render, options)
    except TemplateRenderError as error:
        raise _at_block(error, field, blocks) from None
    return shown.model_dump(mode="json")


def _as_message(partial: PartialIn) -> dict[str, Any]:
    source = partial.source
    if partial.blocks:
        return {"blocks": partial.given()["blocks"]}
    if "<mj-" not in source:
        return {"html": MARK + source}  # The mark puts it in the brand's layout.
    if not _MJML_SECTION.search(source):
        source = f"<mj-section><mj-column>{source}</mj-column></mj-section>"
    return {"mjml": f"<mjml><mj-body>{source}</mj-body></mjml>"}


@_json_view(BlocksDraft, Role.VIEWER)
def blocks_html_view(app: App, draft: BlocksDraft) -> dict[str, Any]:
    return {"html": blocks_html(app, draft.blocks, is_layout=draft.kind == "layout")}
