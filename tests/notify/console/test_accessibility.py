"""axe-core over every page of the console, with a row of each kind stored."""

import pytest
from django.contrib import admin
from django.urls import NoReverseMatch, reverse

pytestmark = [pytest.mark.extra, pytest.mark.django_db(transaction=True)]

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 375, "height": 700}, "color_scheme": "dark", "locale": "zh-CN"}


def every_page():
    yield from ("/admin/", "/admin/explain/?q=nobody", "/admin/time-zone/", "/admin/nowhere/")
    for model in admin.site._registry:
        name = f"admin:{model._meta.label_lower.replace('.', '_')}"
        row = model._base_manager.order_by("pk").first()
        for view, arguments in [("changelist", []), ("add", []), ("change", [row and row.pk])]:
            try:
                yield from [reverse(f"{name}_{view}", args=arguments)] * (None not in arguments)
            except NoReverseMatch:
                continue


def test_no_page_has_a_serious_barrier(open_console, barriers, stock, django_user_model):
    """The pages take turns on a laptop and on a phone, which is dark and in Chinese."""
    stock()
    screens = [open_console("", **options) for options in (LAPTOP, PHONE)]
    django_user_model.objects.update(is_superuser=True)
    found, opened = [], 0

    for path in every_page():
        page = screens[opened % 2]
        if page.goto(path).status != 403:  # Many kinds of row cannot be added here.
            opened += 1
            part = "html" if opened <= 2 else "#main"  # The sidebar is the same on all.
            found += [f"{path} {opened % 2}: {each}" for each in barriers(page, part)]

    assert not found, "\n".join(found)
    assert opened > 80
