from django.urls import path

from inbox.api import views

urlpatterns = [
    path("messages", views.MessageList.as_view()),
    path("messages/tabs", views.MessageTabs.as_view()),
    path("messages/unread-count", views.MessageUnreadCount.as_view()),
    path("messages/read", views.MessagesRead.as_view()),
    path("messages/read-all", views.MessagesReadAll.as_view()),
    path("messages/read-all/undo", views.MessagesUndoReadAll.as_view()),
    path("messages/seen-all", views.MessagesSeenAll.as_view()),
    path("messages/stream", views.MessageStream.as_view()),
    path("messages/<id:id>", views.MessageDetail.as_view()),
    path("messages/<id:id>/read", views.MessageRead.as_view()),
    path("messages/<id:id>/unread", views.MessageUnread.as_view()),
    path("messages/<id:id>/archive", views.MessageArchive.as_view()),
    path("messages/<id:id>/unarchive", views.MessageUnarchive.as_view()),
    path("messages/<id:id>/snooze", views.MessageSnooze.as_view()),
    path("messages/<id:id>/unsnooze", views.MessageUnsnooze.as_view()),
    path("messages/<id:id>/restore", views.MessageRestore.as_view()),
    path("im/usersig", views.UserSigDetail.as_view()),
    path("users/profiles:batch", views.ProfileBatch.as_view()),
]
