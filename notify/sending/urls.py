from django.urls import path

from notify.sending import views

urlpatterns = [
    path("notifications", views.NotificationList.as_view()),
    path("notifications/batch", views.NotificationBatch.as_view()),
    path("notifications/recall", views.NotificationGroupRecall.as_view()),
    path("notifications/<id:id>", views.NotificationDetail.as_view()),
    path("notifications/<id:id>/recall", views.NotificationRecall.as_view()),
    path("notifications/<id:id>/retry-failed", views.NotificationRetryFailed.as_view()),
]
