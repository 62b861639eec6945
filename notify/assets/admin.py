"""The console's pages for images: upload, a list with thumbnails and URLs, and delete."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminFileFieldWidget

from core.admin.forms import show_problems
from core.admin.usage import UsedRowsAdmin
from core.errors import Invalid, NotifyError
from notify.assets import actions
from notify.assets.images import FORMATS, MAX_IMAGE_BYTES, MEBIBYTE, check_image
from notify.assets.library import library_view
from notify.assets.models import Asset
from notify.assets.schemas import loopback_warning


class UploadForm(forms.ModelForm):
    file = forms.FileField(
        label=_("File"),
        widget=UnfoldAdminFileFieldWidget(
            {"accept": ",".join(content_type for content_type, _extension in FORMATS.values())}
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        text = _("PNG, JPEG, GIF or WebP, up to %(size)s MiB. Anyone who has its URL can see it.")
        self.fields["file"].help_text = text % {"size": MAX_IMAGE_BYTES // MEBIBYTE}

    def clean(self) -> dict[str, Any]:
        if {"app", "file"} <= self.cleaned_data.keys():
            try:
                self.image = check_image(self.cleaned_data["file"])
                actions.reserve_room(self.cleaned_data["app"], self.image)
            except Invalid as error:
                show_problems(self, error)
            except NotifyError as error:
                self.add_error("file", error.message)
        return self.cleaned_data


@admin.register(Asset)
class AssetAdmin(UsedRowsAdmin):
    list_display = ["thumbnail", "name", "url_to_copy", "measures", "app", "created_at"]
    list_display_links = ["thumbnail", "name"]
    list_select_related = ["app"]
    list_per_page = 20  # A thumbnail is the whole image, scaled by the browser.
    search_fields = ["name", "filename"]
    ordering = ["-id"]
    secret_fields = ["data"]

    class Media:
        css = {"all": ["assets/images.css"]}
        js = ["assets/copy.js"]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(library_view)
        return [path("library/", view, name="assets_asset_library"), *super().get_urls()]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_fields(self, request: HttpRequest, obj: Asset | None = None) -> list[str]:
        if obj is None:
            return ["app", "file", "name"]
        return ["picture", "url_to_copy", "name", "measures", "app", "created_at"]

    def get_form(self, request: HttpRequest, obj: Asset | None = None, **kwargs: Any) -> Any:
        return super().get_form(request, obj, **kwargs, **({} if obj else {"form": UploadForm}))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return self.get_fields(request, obj) if obj else []

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().changelist_view(request, extra_context)
        if response.status_code == 200 and (warning := loopback_warning()):
            messages.warning(request, warning)
        return response

    def save_model(self, request: HttpRequest, obj: Asset, form: Any, change: bool) -> None:
        name = obj.name or form.cleaned_data["file"].name
        asset, is_new = actions.store_asset(obj.app, form.image, name)
        obj.pk, obj.name = asset.pk, asset.name
        if not is_new:
            messages.info(request, _("The app has this image already, so it keeps its URL."))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        deleted, counts, permissions, uses = super().get_deleted_objects(objs, request)
        logos = [asset for asset in objs if actions.is_logo(asset)]
        users = [_("The brand of %(app)s") % {"app": asset.app} for asset in logos]
        tenants = filter(None, map(actions.tenant_with_logo, objs))
        users += [_("The brand of %(app)s") % {"app": tenant} for tenant in tenants]
        return deleted, counts, permissions, [*users, *uses]

    def deletion_warnings(self, request: HttpRequest, rows: Any) -> list[str]:
        return [str(_("Mail that has been sent with it will show a gap in its place."))]

    def delete_model(self, request: HttpRequest, obj: Asset) -> None:
        actions.delete_asset(obj)

    # By path, so that they show at whatever address the console was opened.
    @admin.display(description=_("image"))
    def thumbnail(self, asset: Asset) -> str:
        tag = '<img class="asset thumbnail" src="{}" alt="{}" loading="lazy">'
        return format_html(tag, asset.path, asset)

    @admin.display(description=_("image"))
    def picture(self, asset: Asset) -> str:
        return format_html('<img class="asset" src="{}" alt="{}">', asset.path, asset)

    @admin.display(description="URL")
    def url_to_copy(self, asset: Asset) -> str:
        return format_html(
            '<span class="asset-url"><input readonly aria-label="URL" value="{}">'
            '<button type="button" data-copied="{}">{}</button></span>',
            asset.url,
            _("Copied"),
            _("Copy URL"),
        )

    @admin.display(description=_("size"), ordering="size")
    def measures(self, asset: Asset) -> str:
        return f"{asset.width} \N{MULTIPLICATION SIGN} {asset.height}, {filesizeformat(asset.size)}"
