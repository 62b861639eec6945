from django.urls import path

from notify.imports import views

urlpatterns = [
    path("imports", views.ImportList.as_view()),
    path("imports/<id:id>", views.ImportDetail.as_view()),
    path("imports/<id:id>/cancel", views.ImportCancel.as_view()),
]
