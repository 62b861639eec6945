from typing import Any

from django.http import HttpRequest
from django.urls import path

from notify.recipients import views


class BatchOrDetail(views.RecipientBatchView):
    """An app may have a recipient whose id is `batch`. Only a POST here means the batch."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.method == "POST":
            return super().dispatch(request, *args, **kwargs)
        return views.RecipientDetail.as_view()(request, id="batch")


urlpatterns = [
    path("recipients", views.RecipientList.as_view()),
    path("recipients/batch", BatchOrDetail.as_view()),
    path("recipients/<text:id>", views.RecipientDetail.as_view()),
    path("recipients/<text:id>/token", views.RecipientToken.as_view()),
    path("recipients/<text:id>/export", views.RecipientExport.as_view()),
    path("addresses", views.OwnDevices.as_view()),
    path("presence", views.Presence.as_view()),
]
