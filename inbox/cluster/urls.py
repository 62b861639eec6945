from django.urls import path

from inbox.cluster import views

urlpatterns = [path("search/reindex", views.Reindex.as_view())]
