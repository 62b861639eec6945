"""`{% say "key" name=value %}`: a string of a hosted page. Text and values are both escaped."""

from django import template
from django.utils.html import conditional_escape, escape, format_html
from django.utils.safestring import SafeString, mark_safe

from core.languages.catalogue import filled, strings_for

register = template.Library()


@register.simple_tag(takes_context=True)
def say(context: template.Context, key: str, **values: object) -> SafeString:
    strings = context.get("strings") or strings_for([])
    safe = {name: conditional_escape(str(value)) for name, value in values.items()}
    return mark_safe(filled(escape(strings.texts[key]), safe))


@register.filter
def bold(value: object) -> SafeString:
    return format_html("<b>{}</b>", value)
