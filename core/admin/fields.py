"""Form fields that show stored values as people would write them."""

import json
from typing import Any

from django import forms
from django.forms.fields import InvalidJSONInput
from unfold.widgets import UnfoldAdminTextareaWidget


class JsonField(forms.JSONField):
    """Indented, and empty where nothing is set."""

    def __init__(self, **options: Any) -> None:
        options["widget"] = UnfoldAdminTextareaWidget({"class": "json", "rows": 6})
        super().__init__(**options)

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, InvalidJSONInput):
            return value
        return "" if value is None else json.dumps(value, indent=2, ensure_ascii=False)
