from django.http import HttpResponseBase

from core.api.authentication import PageViewAuthentication
from core.api.views import RecipientView, operation
from core.db.pagination import Page
from core.errors import BusinessError, Unavailable
from core.vocabulary import Scope
from inbox import actions, selectors, tencent_im
from inbox.api.pages import list_page
from inbox.api.schemas import (
    Deletion,
    InboxMessageOut,
    MessageIds,
    MessageQuery,
    MessagesUpdated,
    Profiles,
    ProfilesQuery,
    ReadAll,
    SectionQuery,
    SeenAll,
    Snooze,
    StreamQuery,
    Tabs,
    TabsQuery,
    UndoReadAll,
    UnreadCount,
    UserSig,
)


class MessageList(RecipientView):
    authentication_classes = [PageViewAuthentication]

    @operation(Scope.READ, has_etag=True)
    def get(self, query: MessageQuery) -> Page[InboxMessageOut]:
        """List or search the recipient's messages, newest first."""
        return list_page(self.caller, query)


class MessageTabs(RecipientView):
    @operation(Scope.READ, has_etag=True)
    def get(self, query: TabsQuery) -> Tabs:
        """List the app's sections, each with its unread count."""
        return selectors.list_tabs(self.caller, query)


class MessageUnreadCount(RecipientView):
    authentication_classes = [PageViewAuthentication]

    @operation(Scope.READ, has_etag=True)
    def get(self, query: SectionQuery) -> UnreadCount:
        """Count the unread messages that a list would show, in all and by tenant."""
        return selectors.count_unread(self.caller, query)


class MessagesRead(RecipientView):
    @operation(Scope.READ)
    def post(self, body: MessageIds) -> MessagesUpdated:
        """Mark some messages read."""
        count = actions.mark_many_read(self.caller, body.ids)
        return MessagesUpdated(updated=count)


class MessagesReadAll(RecipientView):
    @operation(Scope.READ)
    def post(self, body: ReadAll) -> MessagesUpdated:
        """Mark read all that a list with the same filters shows."""
        return actions.mark_all_read(self.caller, body)


class MessagesUndoReadAll(RecipientView):
    @operation(Scope.READ)
    def post(self, body: UndoReadAll) -> MessagesUpdated:
        """Mark unread the messages that one read-all marked read."""
        return MessagesUpdated(updated=actions.undo_mark_all_read(self.caller, body.undo_token))


class MessagesSeenAll(RecipientView):
    @operation(Scope.READ)
    def post(self, body: SeenAll) -> MessagesUpdated:
        """Mark the unread messages seen, which clears the unseen count. They stay unread."""
        return MessagesUpdated(updated=actions.mark_all_seen(self.caller, body))


class MessageStream(RecipientView):
    # Here for the OpenAPI schema: the ASGI router gives this path to `inbox.stream`.
    @operation(Scope.READ, streams={"text/event-stream": str})
    def get(self, query: StreamQuery) -> HttpResponseBase:
        """Follow the inbox, as server-sent events: `message`, `muted`, `changed`, `unread`."""
        raise Unavailable("A WSGI server cannot serve the stream. Run `notify web`.")


class MessageDetail(RecipientView):
    @operation(Scope.READ)
    def get(self, id: int) -> InboxMessageOut:
        """Get one message. This does not mark it read."""
        return selectors.get_message(self.caller, id)

    @operation(Scope.SEND)
    def delete(self, id: int, query: Deletion) -> None:
        """Hide a message from this recipient: for good, unless it is `undoable`."""
        actions.delete(self.caller, id, undoable=query.undoable)


class MessageRestore(RecipientView):
    @operation(Scope.SEND)
    def post(self, id: int) -> InboxMessageOut:
        """Bring back a message within an hour of its `undoable` deletion."""
        return actions.restore(self.caller, id)


class MessageRead(RecipientView):
    @operation(Scope.READ)
    def post(self, id: int) -> InboxMessageOut:
        """Mark a message read. A repeat keeps the first `read_at`."""
        return actions.mark_read(self.caller, id)


class MessageUnread(RecipientView):
    @operation(Scope.READ)
    def post(self, id: int) -> InboxMessageOut:
        """Mark a message unread."""
        return actions.mark_read(self.caller, id, read=False)


class MessageArchive(RecipientView):
    @operation(Scope.READ)
    def post(self, id: int) -> InboxMessageOut:
        """Move a message out of the inbox and its counts."""
        return actions.archive(self.caller, id)


class MessageUnarchive(RecipientView):
    @operation(Scope.READ)
    def post(self, id: int) -> InboxMessageOut:
        """Move a message back to its place in the inbox."""
        return actions.archive(self.caller, id, archived=False)


class MessageSnooze(RecipientView):
    @operation(Scope.SEND)
    def post(self, id: int, body: Snooze) -> InboxMessageOut:
        """Hide a message until a time, when it returns on top, unread."""
        return actions.snooze(self.caller, id, body.until)


class MessageUnsnooze(RecipientView):
    @operation(Scope.SEND)
    def post(self, id: int) -> InboxMessageOut:
        """End a snooze now. The message returns on top."""
        return actions.unsnooze(self.caller, id)


class UserSigDetail(RecipientView):
    @operation(Scope.SEND, raises=[BusinessError])
    def get(self) -> UserSig:
        """Sign the recipient's login for Tencent IM."""
        return tencent_im.issue_user_sig(self.app, self.recipient_id)


class ProfileBatch(RecipientView):
    @operation(Scope.READ, raises=[BusinessError])
    def get(self, query: ProfilesQuery) -> Profiles:
        """Get the display profiles of other recipients."""
        return tencent_im.find_profiles(self.app, query.user_ids)
