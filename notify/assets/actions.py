"""Stores and deletes an app's images, within its quota."""

import secrets

from django.db import transaction
from django.db.models import Count, Sum

from core.errors import BusinessError, Conflict
from core.models import App, Tenant
from core.usage import delete_unused
from notify.assets.images import MEBIBYTE, CheckedImage
from notify.assets.models import Asset

MAX_ASSETS_PER_APP = 5_000
MAX_BYTES_PER_APP = 500 * MEBIBYTE


@transaction.atomic
def store_asset(app: App, image: CheckedImage, name: str) -> tuple[Asset, bool]:
    """Also says whether it is new. The same bytes again give the first image, and its URL."""
    if stored := reserve_room(app, image):
        return stored, False
    asset = Asset.objects.create(
        app=app,
        name=name,
        filename=f"{secrets.token_hex(16)}.{image.extension}",
        content_type=image.content_type,
        size=len(image.data),
        width=image.width,
        height=image.height,
        sha256=image.sha256,
        data=image.data,
    )
    return asset, True


def reserve_room(app: App, image: CheckedImage) -> Asset | None:
    """Returns the image if the app has it already. Other uploads wait for this transaction."""
    # NO KEY, so that sends, whose rows refer to the app, do not wait.
    App.objects.select_for_update(no_key=True).values("pk").get(pk=app.pk)
    assets = Asset.objects.filter(app=app)
    if stored := assets.filter(sha256=image.sha256).first():
        return stored
    used = assets.aggregate(count=Count("pk"), bytes=Sum("size", default=0))
    if used["count"] >= MAX_ASSETS_PER_APP:
        raise BusinessError(f"An app may have {MAX_ASSETS_PER_APP:,} images. Delete some first.")
    if used["bytes"] + len(image.data) > MAX_BYTES_PER_APP:
        limit = MAX_BYTES_PER_APP // MEBIBYTE
        raise BusinessError(f"An app's images may take {limit} MiB in all. Delete some first.")
    return None


def is_logo(asset: Asset) -> bool:
    return str(asset.app.brand.get("logo_url")).endswith(asset.path)


def tenant_with_logo(asset: Asset) -> Tenant | None:
    return Tenant.objects.filter(app=asset.app_id, brand__logo_url__endswith=asset.path).first()


def delete_asset(asset: Asset) -> None:
    if is_logo(asset):
        raise Conflict("This image is the brand's logo. Change the app's brand.logo_url first.")
    if tenant := tenant_with_logo(asset):
        raise Conflict(f"This image is the logo of the tenant {str(tenant)!r}. Change that first.")
    delete_unused(asset)
