"""The version of a template that a send uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Q, QuerySet

from core.errors import TemplateNotFound, TemplateRenderError
from core.locales import match_locale
from core.models import App
from core.models.rows import SnapshotRow
from core.revision import per_revision
from notify.templates.models import Layout, TemplateVersion


@dataclass(frozen=True)
class ActiveTemplate:
    """One version, with the app's settings as they are now."""

    code: str
    version: int
    type: str | None
    section: str | None
    channels: list[str] | None
    variables: list[str]
    default_locale: str
    locales: Mapping[str, dict[str, Any]]
    layout_code: str
    app_settings: dict[str, Any]

    @classmethod
    def of(cls, app: App, code: str, definition: TemplateVersion) -> "ActiveTemplate":
        return cls(
            code=code,
            version=definition.version,
            type=definition.type or None,
            section=definition.section or None,
            channels=definition.channels,
            variables=definition.variables,
            default_locale=definition.default_locale,
            locales=definition.compiled or definition.locales,
            layout_code=definition.layout,
            app_settings={
                "timezone": app.timezone,
                "actions": app.actions,
                "link_hosts": app.link_hosts,
            },
        )

    def check_data(self, data: Mapping[str, Any] | None) -> None:
        """Raise unless `data` has each of `variables`. A name with dots is a path."""
        if missing := [name for name in self.variables if not _has(data, name)]:
            names = ", ".join(f"`{name}`" for name in missing)
            raise TemplateRenderError(
                f"The template {self.code!r} needs {names} in its data.", {"missing": missing}
            )

    def pick_locale(self, wanted: str | None) -> str:
        return match_locale(self.locales, wanted) or self.default_locale

    def snapshot(
        self,
        locale: str,
        data: Mapping[str, Any] | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> SnapshotRow:
        """Not yet stored, and with no layout. `locale` is one that `pick_locale` gave."""
        return SnapshotRow(
            locale=locale,
            is_template=True,
            content=self.locales[locale],
            data=dict(data or {}),
            overrides=dict(overrides or {}),
            app_settings=self.app_settings,
        )


def _has(data: Any, path: str) -> bool:
    for name in path.split("."):
        if not isinstance(data, Mapping) or name not in data:
            return False
        data = data[name]
    return True


@per_revision
def active_template(app: App, code: str) -> ActiveTemplate:
    version = TemplateVersion.objects.filter(
        template__app=app, template__code=code, version=F("template__active_version")
    ).first()
    if version is None:
        raise TemplateNotFound(f"No active template: {code!r}.", {"template": code})
    return ActiveTemplate.of(app, code, version)


@per_revision
def layout_source(app: App, code: str) -> str | None:
    """What is rendered for the app's own layout of this code."""
    layout = Layout.objects.filter(app=app, code=code).first()
    return layout.source if layout else None


def current_versions(app_id: int) -> QuerySet[TemplateVersion]:
    """Each template's newest version, and the one in use."""
    is_current = Q(version=F("template__version")) | Q(version=F("template__active_version"))
    return TemplateVersion.objects.filter(is_current, template__app=app_id)
