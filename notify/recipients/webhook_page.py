"""The console's page of a recipient's webhook URLs. Only a manager sees or replaces a secret."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from core.admin.access import require_role
from core.admin.base import AppScopedAdmin, errors_as_messages
from core.admin.confirmation import confirm
from core.db.lookups import find
from core.models import Recipient
from core.vocabulary import Role
from notify.recipients import webhooks


def webhook_page(admin: AppScopedAdmin, request: HttpRequest, pk: int) -> HttpResponse:
    if (person := admin.get_object(request, str(pk))) is None:
        raise Http404
    if request.method == "POST":
        with errors_as_messages(request):
            if page := _act(request, person):
                return page
        return redirect(request.path)
    is_manager = admin.has_role(request, Role.MANAGER, person)
    urls = webhooks.webhooks_of(person)
    context = admin.admin_site.each_context(request) | {
        "title": _("Webhooks of %(id)s") % {"id": person},
        "urls": [(url.pk, webhooks.WebhookOut.of(url, with_secret=is_manager)) for url in urls],
        "may_enable": admin.has_operate_permission(request, person),
        "may_rotate": is_manager,
    }
    return TemplateResponse(request, "admin/recipients/webhooks.html", context)


def _act(request: HttpRequest, person: Recipient) -> HttpResponse | None:
    verb, pk = request.POST.get("verb"), request.POST.get("url", "")
    if verb not in ("enable", "rotate", "replace") or not pk.isdecimal():
        raise Http404
    address = find(webhooks.webhooks_of(person), pk=pk).address
    if verb == "enable":
        webhooks.enable(person, address)
        messages.success(request, _("It is switched on."))
        return None
    require_role(request, person.app_id, Role.MANAGER)
    effect = _("The old secret signs too for a day. The receiver must have the new one by then.")
    if verb == "replace":
        effect = _("The old secret ends now. The receiver refuses all until it has the new one.")
    question, button = _("Make a new secret?"), _("Make a new secret")
    if page := confirm(request, question, button=button, touches=[address, effect]):
        return page
    rotation = webhooks.WebhookRotation.model_construct(address=address)
    if verb == "replace":
        rotation.grace_seconds = 0
    webhooks.rotate_secret(person, rotation)
    messages.success(request, _("It has a new secret."))
    return None
