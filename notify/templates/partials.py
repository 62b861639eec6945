"""Creates, changes and deletes partials, and compiles again what includes one."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import transaction

from core.db.lookups import find_setting, unique
from core.errors import Invalid
from core.models import App
from core.usage import check_unused
from notify.templates.actions import lock_templates
from notify.templates.active import current_versions
from notify.templates.checks import check_is_newest
from notify.templates.compiler import compile_layout, compile_partial, compile_version
from notify.templates.models import Layout, Partial
from notify.templates.schemas import PartialIn, PartialPatch


def get_partial(app: App, code: str) -> Partial:
    return find_setting(Partial, app, code)


def create_partial(app: App, given: PartialIn) -> Partial:
    partial = Partial(app=app, **given.given())
    with unique(f"The partial {given.code!r}"):
        lock_templates(app)
        compile_partial(app, partial)
        partial.save()
    return partial


@transaction.atomic
def update_partial(app: App, code: str, patch: PartialPatch, *, recompile: bool = True) -> Partial:
    """Without `recompile`, call `recompile_users` before the transaction ends."""
    lock_templates(app)
    partial = get_partial(app, code)
    fields, before = patch.given(), (partial.source, partial.compiled)
    if patch.source or patch.blocks:
        fields = {"source": "", "blocks": []} | fields
    check_is_newest(partial, fields.pop("version", None))
    if any(getattr(partial, name) != value for name, value in fields.items()):
        for name, value in fields.items():
            setattr(partial, name, value)
        partial.version += 1
        compile_partial(app, partial)
        partial.save()
    if recompile and (partial.source, partial.compiled) != before:
        recompile_users(app, [code])
    return partial


@transaction.atomic
def put_partial(app: App, given: PartialIn, *, recompile: bool = True) -> Partial:
    lock_templates(app)
    if not Partial.objects.filter(app=app, code=given.code).exists():
        return create_partial(app, given)
    patch = PartialPatch(name=given.name, source=given.source, blocks=given.blocks)
    return update_partial(app, given.code, patch, recompile=recompile)


@transaction.atomic
def delete_partial(app: App, code: str) -> None:
    lock_templates(app)
    partial = get_partial(app, code)
    check_unused(partial)
    partial.delete()


def recompile_users(app: App, codes: Collection[str]) -> None:
    """Raises `Invalid` for the first that these partials break. It makes no new versions."""
    including = {"partials__overlap": list(codes)}
    for partial in Partial.objects.filter(app=app, **including):
        with _naming(f"the partial {partial.code!r}"):
            compile_partial(app, partial)
        Partial.objects.filter(pk=partial.pk).update(partials=partial.partials)
    for layout in Layout.objects.filter(app=app, **including).defer("compiled"):
        with _naming(f"the layout {layout.code!r}"):
            compile_layout(app, layout)
        stored = Layout.objects.filter(pk=layout.pk)
        stored.update(compiled=layout.compiled, partials=layout.partials)
    versions = current_versions(app.pk).defer("compiled")
    # One at a time, since each may be megabytes.
    for pk, code in versions.filter(**including).values_list("pk", "template__code"):
        version = versions.get(pk=pk)
        with _naming(f"version {version.version} of the template {code!r}"):
            compile_version(app, version)
        version.save(update_fields=["compiled", "partials"])
    app.bump_revision()


@contextmanager
def _naming(user: str) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise Invalid.field("source", f"This would break {user}: {error.message}") from None
