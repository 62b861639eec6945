from django.urls import path

from channels.ledger import views

urlpatterns = [
    path("channel-events", views.ChannelEventList.as_view()),
    path("channel-events/counters", views.FrameCounterList.as_view()),
]
