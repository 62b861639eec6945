from django.urls import path

from notify.manifests import views

urlpatterns = [path("configuration", views.Configuration.as_view())]
