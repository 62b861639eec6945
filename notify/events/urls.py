from django.urls import path

from notify.events import views

urlpatterns = [
    path("events", views.EventList.as_view()),
    path("events/<text:event_id>", views.EventItem.as_view()),
    path("events/<text:event_id>/replay", views.EventReplay.as_view()),
    path("rules", views.RuleList.as_view()),
    path("rules/<text:code>", views.RuleItem.as_view()),
    path("rules/<text:code>/test", views.RuleTest.as_view()),
    path("sources", views.SourceList.as_view()),
    path("sources/<text:code>", views.SourceItem.as_view()),
    path("subscriptions", views.SubscriptionList.as_view()),
    path("subscriptions/<text:code>", views.SubscriptionItem.as_view()),
]
