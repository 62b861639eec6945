from django.urls import path

from core import views

urlpatterns = [
    path("app", views.AppDetail.as_view()),
    path("app/token-secret/rotate", views.TokenSecretRotation.as_view()),
    path("keys", views.KeyList.as_view()),
    path("keys/<id:id>", views.KeyDetail.as_view()),
    path("keys/<id:id>/rotate", views.KeyRotation.as_view()),
    path("audit", views.AuditList.as_view()),
]
