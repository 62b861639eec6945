from django.urls import path

from notify.privacy import views

urlpatterns = [
    path("recipients/batch", views.BatchOrDetail.as_view()),
    path("recipients/<text:id>", views.ErasableRecipient.as_view()),
    path("recipients/<text:id>/export", views.RecipientExport.as_view()),
    path("signups/erase", views.SignupErasure.as_view()),
    path("tenants/<text:id>", views.ErasableTenant.as_view()),
]
