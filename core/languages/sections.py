"""The titles of the two sections that every app begins with, in the component's languages."""

from collections.abc import Mapping
from typing import Any

from core.models.app import default_sections

# Model-translated.
TITLES = {
    "system": {
        "ar": "النظام",
        "de": "System",
        "es": "Sistema",
        "fr": "Système",
        "ja": "システム",
        "ko": "시스템",
        "pt": "Sistema",
    },
    "activity": {
        "ar": "النشاط",
        "de": "Aktivität",
        "es": "Actividad",
        "fr": "Activité",
        "ja": "アクティビティ",
        "ko": "활동",
        "pt": "Atividade",
    },
}
_AS_MADE = {section["code"]: section["titles"] for section in default_sections()}


def titles_of(section: Mapping[str, Any]) -> dict[str, str]:
    """Titles that the app has changed are all its own."""
    code, titles = section["code"], dict(section["titles"])
    return titles | TITLES[code] if titles == _AS_MADE.get(code) else titles
