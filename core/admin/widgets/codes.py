"""Makes a thing's code from its name."""

import re
import unicodedata
from collections.abc import Callable
from itertools import chain, count
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget

from core.admin.widgets.elements import app_id_of

MAX_MADE_LENGTH = 50
_CODE = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:-]*")


def code_from(
    name: str, is_taken: Callable[[str], bool] = lambda code: False, fallback: str = "item"
) -> str:
    """`Café news` gives `cafe-news`, then `cafe-news-2`. `core/codes.js` shows the same."""
    letters = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", name)).lower()
    stem = "-".join(re.findall("[a-z0-9]+", letters))[:MAX_MADE_LENGTH].rstrip("-") or fallback
    candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(code for code in candidates if not is_taken(code))


class CodeField(forms.CharField):
    """Left empty, it is made from the form's `name`. Without one, a name may be typed here."""

    def __init__(self, **options: Any) -> None:
        options.pop("allow_unicode", None)  # A model's `SlugField` passes it.
        widget = UnfoldAdminTextInputWidget({"data-code": True, "autocomplete": "off"})
        options["help_text"] = options.get("help_text") or _(
            "What programs call it. It is made from the name, and cannot be changed later."
        )
        options.setdefault("label", _("Code"))
        options.update(widget=widget, required=False)
        super().__init__(**options)

    def _clean_bound_field(self, bound: forms.BoundField) -> Any:
        """Django's only step of cleaning that knows the form."""
        form = bound.form
        typed = self.clean(bound.initial if self.disabled else bound.data)
        has_name = "name" in form.fields
        if typed and (has_name or _CODE.fullmatch(typed)):
            return typed
        if not (name := (form["name"].data or "").strip() if has_name else typed):
            raise forms.ValidationError(
                _("Give a name or a code.") if has_name else self.error_messages["required"]
            )
        if not isinstance(form, forms.ModelForm):
            return code_from(name)
        options = form.instance._meta
        rows = options.model._base_manager.all()
        if hasattr(options.model, "app"):
            rows = rows.filter(app=app_id_of(form))
        return code_from(name, lambda code: rows.filter(code=code).exists(), options.model_name)
