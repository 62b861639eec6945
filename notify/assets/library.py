"""The endpoint through which the console's editors list an app's images and upload one."""

from typing import Any

from django.http import HttpRequest, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from core.admin.access import require_role
from core.errors import Invalid, NotifyError
from core.models import App
from core.schemas import Input, Label, parse
from core.vocabulary import Role
from notify.assets.actions import store_asset
from notify.assets.images import check_image
from notify.assets.models import MAX_NAME_LENGTH, Asset
from notify.assets.schemas import loopback_warning

PAGE_SIZE = 24  # Each is loaded whole, and scaled by the browser.


class LibraryQuery(Input):
    app: int
    search: Label = ""


@require_http_methods(["GET", "POST"])
def library_view(request: HttpRequest) -> JsonResponse:
    try:
        query = parse(LibraryQuery, request.GET.dict())
        if request.method == "POST":
            require_role(request, query.app, Role.EDITOR)
            return JsonResponse(_upload(request, App.objects.get(pk=query.app)))
        require_role(request, query.app, Role.VIEWER)
    except NotifyError as error:
        return JsonResponse({"error": error.message.removeprefix("file: ")}, status=error.status)
    found = Asset.objects.filter(app=query.app, name__icontains=query.search.replace("\0", ""))
    return JsonResponse({"images": [_shown(asset) for asset in found.order_by("-id")[:PAGE_SIZE]]})


def _upload(request: HttpRequest, app: App) -> dict[str, Any]:
    if not (file := request.FILES.get("file")):
        raise Invalid.field("file", _("Choose an image."))
    asset, _is_new = store_asset(app, check_image(file), (file.name or "")[:MAX_NAME_LENGTH])
    return _shown(asset) | {"warning": loopback_warning()}


def _shown(asset: Asset) -> dict[str, Any]:
    return {"name": str(asset), "url": asset.url, "path": asset.path}
