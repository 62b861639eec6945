"""Creates, changes and deletes email layouts."""

from django.db import transaction

from core.db.lookups import find_setting, unique
from core.models import App
from core.usage import check_unused
from notify.templates.actions import lock_templates
from notify.templates.checks import check_is_newest
from notify.templates.compiler import compile_layout
from notify.templates.models import Layout
from notify.templates.schemas import LayoutIn, LayoutPatch


def get_layout(app: App, code: str) -> Layout:
    return find_setting(Layout, app, code)


def create_layout(app: App, given: LayoutIn) -> Layout:
    layout = Layout(app=app, **given.given())
    with unique(f"The layout {given.code!r}"):
        lock_templates(app)
        compile_layout(app, layout)
        layout.save()
    return layout


@transaction.atomic
def update_layout(app: App, code: str, patch: LayoutPatch) -> Layout:
    lock_templates(app)
    layout = get_layout(app, code)
    fields = patch.given()
    check_is_newest(layout, fields.pop("version", None))
    if patch.html or patch.mjml or patch.blocks:
        fields = {"html": "", "mjml": "", "blocks": []} | fields
    if any(getattr(layout, name) != value for name, value in fields.items()):
        for name, value in fields.items():
            setattr(layout, name, value)
        layout.version += 1
        compile_layout(app, layout)
        layout.save()
    return layout


@transaction.atomic
def put_layout(app: App, given: LayoutIn) -> Layout:
    lock_templates(app)
    if Layout.objects.filter(app=app, code=given.code).exists():
        patch = LayoutPatch(name=given.name, html=given.html, mjml=given.mjml, blocks=given.blocks)
        return update_layout(app, given.code, patch)
    return create_layout(app, given)


@transaction.atomic
def delete_layout(app: App, code: str) -> None:
    lock_templates(app)
    layout = get_layout(app, code)
    check_unused(layout)
    layout.delete()
