"""A topic's page in the console, with its growth and its sign-up form."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from core.languages.catalogue import strings_for
from notify.preferences.admin import TopicAdmin
from notify.preferences.models import Topic
from notify.signups.actions import unexpired
from notify.signups.growth import PERIODS, growth_of


@admin.register(Topic)
class TopicWithSignupsAdmin(TopicAdmin):
    change_form_template = "admin/signups/topic.html"

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        topic = context.get("original")
        if topic and topic.pk and not topic.is_watchers:
            asked = request.GET.get("growth", "")
            period = asked if asked in PERIODS else "month"
            pending = unexpired().filter(topic=topic, is_confirmed=False)
            # The form is for the app's visitors, not for whoever copies it.
            strings = strings_for([topic.app.locale], topic.app.strings)
            form = {"url": topic.signup_url, "strings": strings}
            context |= {
                "period": period,
                "growth": growth_of(topic, period),
                "member_count": topic.members.count(),
                "pending_count": pending.values("digest").distinct().count(),
                "signup_form": render_to_string("signups/form.html", form),
            }
        response: HttpResponse = super().render_change_form(request, context, *args, **kwargs)
        return response
