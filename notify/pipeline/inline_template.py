"""Treats a request's own content as a template's source, which is compiled and never stored."""

from collections.abc import Mapping
from typing import Any

from core.errors import Invalid
from core.models import App
from notify.templates.active import ActiveTemplate
from notify.templates.compiler import compile_version
from notify.templates.models import TemplateVersion


def inline_template(app: App, content: Mapping[str, Any]) -> ActiveTemplate:
    """It has no code, and its version is 0. Raises `Invalid` for a syntax error."""
    version = TemplateVersion(
        version=0, default_locale=app.locale, locales={app.locale: dict(content)}
    )
    try:
        compile_version(app, version)
    except Invalid as error:
        within = f"locales.{app.locale}"
        raise Invalid.fields(
            {f"content{path.removeprefix(within)}": why for path, why in error.details.items()}
        ) from None
    return ActiveTemplate.of(app, "", version)
