"""Finds what names a template, layout, partial or image that is about to be deleted."""

from typing import Any

from django.db.models import Q, QuerySet
from django.dispatch import receiver

from core.models import App, Snapshot
from core.models.app import BUILT_IN_LAYOUT
from core.usage import Use, deleting, refuse_if_used
from notify.assets.models import Asset
from notify.broadcasts.models import Broadcast
from notify.events.models import Rule
from notify.templates.active import current_versions
from notify.templates.models import Layout, Partial, Template
from notify.workflows.models import OPEN, Run, Trigger, Version, Workflow


@receiver(deleting, sender=Template)
def refuse_used_template(row: Template, **_: Any) -> None:
    names_it = {"template": row.code}
    refuse_if_used(
        f"template {row.code!r}",
        workflows=_workflows_sending(row),
        rules=Rule.objects.filter(app=row.app_id, definition__contains=names_it),
        broadcasts=_broadcasts(row, names_it, Q(version__steps__contains=[{"send": names_it}])),
    )


@receiver(deleting, sender=Layout)
def refuse_used_layout(row: Layout, **_: Any) -> None:
    if row.code == BUILT_IN_LAYOUT:  # Its users go back to the built-in one.
        return
    names_it = {"layout": row.code}
    apps = App.objects.filter(pk=row.app_id, layout=row.code)
    runs = Run.objects.filter(app=row.app_id, status__in=OPEN, trigger__options__contains=names_it)
    # A run stands for its workflow, which it may have outlived.
    one_each = runs.select_related("version").order_by("version__code").distinct("version__code")
    refuse_if_used(
        f"layout {row.code!r}",
        *(Use("settings", "layout", app) for app in apps),
        *(Use("workflows", run.version.code, run) for run in one_each),
        templates=_templates(row.app_id, **names_it),
        rules=Rule.objects.filter(app=row.app_id, definition__contains=names_it),
        broadcasts=_broadcasts(row, names_it, Q(options__contains=names_it)),
    )


@receiver(deleting, sender=Partial)
def refuse_used_partial(row: Partial, **_: Any) -> None:
    includes_it = {"partials__contains": [row.code]}
    refuse_if_used(
        f"partial {row.code!r}",
        templates=_templates(row.app_id, **includes_it),
        layouts=Layout.objects.filter(app=row.app_id, **includes_it),
        partials=Partial.objects.filter(app=row.app_id, **includes_it),
    )


@receiver(deleting, sender=Asset)
def refuse_used_image(row: Asset, **_: Any) -> None:
    def shown_in(*columns: str) -> Q:
        return Q(*((f"{column}__icontains", row.path) for column in columns), _connector=Q.OR)

    jobs = Broadcast.objects.unfinished().filter(app=row.app_id)
    # A broadcast has its own copy of a template, which may have dropped the image since.
    copies = Snapshot.objects.filter(shown_in("content"), notification__broadcast__in=jobs)
    has_copy = Q(notification__in=copies.values("notification"))
    refuse_if_used(
        f"image {str(row)!r}",
        templates=_templates(row.app_id, locales__icontains=row.path),
        layouts=Layout.objects.filter(shown_in("html", "compiled"), app=row.app_id),
        partials=Partial.objects.filter(shown_in("source", "compiled"), app=row.app_id),
        rules=Rule.objects.filter(shown_in("definition"), app=row.app_id),
        broadcasts=jobs.filter(shown_in("request", "composer") | has_copy),
    )


def _templates(app_id: int, **lookup: Any) -> QuerySet[Template]:
    versions = current_versions(app_id).filter(**lookup)
    return Template.objects.filter(pk__in=versions.values("template"))


def _broadcasts(
    row: Template | Layout, names_it: dict[str, str], of_trigger: Q
) -> QuerySet[Broadcast]:
    # One that has started has its own copy, and can no longer be edited.
    in_request = Q(request__contains=names_it) | Q(request__contains={"variants": [names_it]})
    # But one that starts a workflow goes on making runs, which look the template up.
    jobs = Broadcast.objects.unfinished().filter(app=row.app_id)
    triggers = Trigger.objects.filter(of_trigger, pk__in=jobs.values("notification"))
    return jobs.filter(Q(in_request, started_at=None) | Q(notification__in=triggers.values("pk")))


def _workflows_sending(template: Template) -> QuerySet[Workflow]:
    """By their newest steps, or by an older version in which a run has yet to pass that step."""
    sending = {"app": template.app_id, "steps__contains": [{"send": {"template": template.code}}]}
    codes = set(Workflow.objects.filter(**sending).values_list("code", flat=True))
    for version in Version.objects.filter(**sending).exclude(code__in=codes).exclude(workflow=None):
        sent = [step.get("send", {}).get("template") for step in version.steps]
        last = max(index for index, code in enumerate(sent) if code == template.code)
        if Run.objects.filter(version=version, status__in=OPEN, step__lte=last).exists():
            codes.add(version.code)
    return Workflow.objects.filter(app=template.app_id, code__in=codes)
