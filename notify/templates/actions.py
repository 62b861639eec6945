"""Every change to a template, from the API, the admin, gRPC or a file."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from core import audit
from core.db.lookups import find, find_setting, unique
from core.errors import NotFound, TemplateNotFound
from core.locales import match_locale
from core.models import App
from core.usage import check_unused
from notify.templates.checks import check_is_newest, check_references, checked_version
from notify.templates.compiler import compile_version
from notify.templates.models import Status, Template, TemplateVersion
from notify.templates.schemas import TemplateIn, TemplatePatch, TemplateQuery

_BLANK_WHEN_UNSET = ("type", "section", "layout", "default_locale")


def list_templates(app: App, query: TemplateQuery) -> QuerySet[Template]:
    filters = query.model_dump(include={"type", "status"}, exclude_none=True)
    return Template.objects.filter(app=app, **filters)


def get_template(app: App, code: str) -> Template:
    return find_setting(Template, app, code, TemplateNotFound)


def get_version(template: Template, version: int | None) -> TemplateVersion:
    return find(template.versions.all(), NotFound, version=version or template.version)


def compiled_version(template: Template, number: int | None) -> TemplateVersion:
    """With the partials as they are now. Only the newest and the one in use are kept so."""
    version = get_version(template, number)
    if version.partials and version.version not in (template.version, template.active_version):
        compile_version(template.app, version)
    return version


def draft_of(app: App, given: TemplateIn) -> TemplateVersion:
    """A checked version that is not stored, for a preview."""
    template = Template(app=app, code=given.code)
    _fill(template, given.model_dump(mode="json", exclude={"code", "status"}))
    return checked_version(app, template)


def create_template(app: App, given: TemplateIn) -> Template:
    template = Template(app=app, code=given.code)
    with unique(f"The template {given.code!r}"):
        lock_templates(app)
        return _save(template, given.model_dump(mode="json", exclude={"code"}))


@transaction.atomic
def update_template(app: App, code: str, patch: TemplatePatch) -> Template:
    lock_templates(app)
    template = get_template(app, code)
    fields = patch.given()
    check_is_newest(template, fields.pop("version", None))
    locales = template.locales | fields.get("locales", {})
    fields["locales"] = {tag: content for tag, content in locales.items() if content is not None}
    return _save(template, fields)


@transaction.atomic
def put_template(app: App, given: TemplateIn) -> Template:
    """Creates the template or replaces its definition. Its status changes only if one is given."""
    lock_templates(app)
    template = Template.objects.filter(app=app, code=given.code).first()
    template = template or Template(code=given.code)
    template.app = app
    unnamed = {"status"} - given.model_fields_set
    return _save(template, given.model_dump(mode="json", exclude={"code", *unnamed}))


def export_template(template: Template) -> dict[str, Any]:
    """What `put_template` takes to make the newest version again."""
    fields = {"code": template.code, "status": template.status, **template.definition()}
    fields["sample_data"] = template.sample_data
    return {name: value for name, value in fields.items() if value}


@transaction.atomic
def publish_template(app: App, code: str, version: int | None = None) -> Template:
    lock_templates(app)
    template = get_template(app, code)
    chosen = compiled_version(template, version)
    check_references(app, chosen)
    chosen.save(update_fields=["compiled", "partials"])
    template.status, template.active_version = Status.ACTIVE, chosen.version
    template.save()
    return template


@transaction.atomic
def archive_template(app: App, code: str) -> Template:
    lock_templates(app)
    template = get_template(app, code)
    template.status, template.active_version = Status.ARCHIVED, None
    template.save()
    return template


@transaction.atomic
def delete_template(app: App, code: str) -> None:
    lock_templates(app)
    template = get_template(app, code)
    check_unused(template)
    template.delete()


def lock_templates(app: App) -> None:
    """Serialise an app's edits: versions get distinct numbers, and nothing in use is deleted.

    Saving a setting takes this same lock, to renew the app's revision.
    """
    App.objects.select_for_update(no_key=True).filter(pk=app.pk).values("pk").get()


def _fill(template: Template, fields: Mapping[str, Any]) -> None:
    previous_default = template.default_locale
    for name, value in fields.items():
        setattr(template, name, (value or "") if name in _BLANK_WHEN_UNSET else value)
    if not template.default_locale:
        template.default_locale = (
            match_locale(template.locales, template.app.locale)
            or match_locale(template.locales, previous_default)
            or next(iter(template.locales), "")
        )


def _save(template: Template, fields: Mapping[str, Any]) -> Template:
    before = template.definition()
    _fill(template, fields)
    version = None
    if template.definition() != before:
        template.version += 1
        version = checked_version(template.app, template)
    if fields.get("status") == Status.ACTIVE:
        template.active_version = template.version
    elif "status" in fields:
        template.active_version = None
    template.save()
    if version:
        version.template, version.created_by = template, audit.actor_name()
        version.save()
    return template
