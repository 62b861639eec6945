from django.urls import path

from notify.workflows import views

urlpatterns = [
    path("workflows", views.WorkflowList.as_view()),
    path("workflows/<text:code>", views.WorkflowDetail.as_view()),
    path("workflows/<text:code>/versions", views.WorkflowVersionList.as_view()),
    path("workflow-runs", views.WorkflowRunList.as_view()),
    path("workflow-runs/cancel", views.WorkflowRunCancel.as_view()),
    path("workflow-runs/<id:id>", views.WorkflowRunDetail.as_view()),
    path("workflow-runs/<id:id>/retry", views.WorkflowRunRetry.as_view()),
]
