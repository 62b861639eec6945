"""What the editor's script asks for: a preview, or a test send, of text that is not yet saved."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core import audit
from core.admin.access import require_role
from core.errors import NotifyError
from core.models import App
from core.plain_data import read_json
from core.schemas import Input, parse
from core.vocabulary import Role
from notify.templates.actions import draft_of
from notify.templates.active import ActiveTemplate
from notify.templates.previews import preview
from notify.templates.schemas import RenderIn, TemplateIn
from notify.templates.trial import send_test

View = Callable[[HttpRequest], HttpResponse]


class Draft(Input):
    app: int
    template: TemplateIn
    render: RenderIn
    to: str = ""


def _editor_view(role: Role) -> Callable[[Callable[[App, ActiveTemplate, Draft], Any]], View]:
    def decorate(answer: Callable[[App, ActiveTemplate, Draft], Any]) -> View:
        @wraps(answer)
        def view(request: HttpRequest) -> HttpResponse:
            try:
                draft = parse(Draft, read_json(request.body))
                require_role(request, draft.app, role)
                app = App.objects.get(pk=draft.app)
                template = draft_of(app, draft.template)
                return JsonResponse(
                    answer(app, ActiveTemplate.of(app, template.code, template), draft)
                )
            except NotifyError as error:
                message = error.message.removeprefix("template.").removeprefix("render.")
                return JsonResponse({"error": message}, status=error.status)

        return require_POST(view)

    return decorate


@_editor_view(Role.VIEWER)
def preview_view(app: App, template: ActiveTemplate, draft: Draft) -> dict[str, Any]:
    return preview(app, template, draft.render).model_dump(mode="json")


@_editor_view(Role.EDITOR)
def test_view(app: App, template: ActiveTemplate, draft: Draft) -> dict[str, Any]:
    sent = send_test(app, template, draft.render, draft.to)
    audit.record(app, "template.test", f"notification {sent.id}")
    reasons = [entry.reason for entry in sent.entries or () if entry.reason]
    if reasons:
        return {"error": _("The test is held back: %s.") % ", ".join(reasons)}
    if not (sent.entries or sent.counts.inbox):
        return {"error": _("Only an active recipient has an inbox.")}
    return {"message": _("Accepted as notification %s.") % sent.id}
