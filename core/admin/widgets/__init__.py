"""Form fields in which things are picked or built from rows, so that nobody types JSON."""

from core.admin.widgets.codes import CodeField
from core.admin.widgets.elements import MEDIA, module
from core.admin.widgets.fields import FilterField, ListField, PickerField, ValuesField

__all__ = ["MEDIA", "CodeField", "FilterField", "ListField", "PickerField", "ValuesField", "module"]
