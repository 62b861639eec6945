from datetime import datetime

from pydantic import AliasPath, Field

from core import audit
from core.api.views import ApiView, RecipientView, operation
from core.db.lookups import find
from core.db.pagination import Page, PageQuery, paginate
from core.models import Recipient
from core.schemas import Code, Input, Output, parse
from core.usage import delete_unused
from core.vocabulary import Scope
from notify.preferences import topics, types
from notify.preferences.choices import (
    PreferencesChange,
    PreferencesOut,
    change_preferences,
    read_preferences,
    source_of,
)
from notify.preferences.consents import history
from notify.preferences.consents.history import ConsentOut
from notify.preferences.models import NotificationType, Topic, TopicKind
from notify.preferences.topics import (
    Subscribers,
    SubscribersChanged,
    TopicChange,
    TopicIn,
    TopicOut,
    TopicQuery,
)
from notify.preferences.types import TypeChange, TypeIn, TypeOut


class OwnPreferences(RecipientView):
    @operation(Scope.READ)
    def get(self) -> PreferencesOut:
        """The person's preferences, and what there is to choose from."""
        return read_preferences(self.app, self.recipient_id, self.caller.tenant)

    @operation(Scope.SEND)
    def put(self, body: PreferencesChange) -> PreferencesOut:
        """Merge in a change: a missing field is kept, and null clears it."""
        source = source_of(self.caller.key_id)
        change_preferences(self.app, self.recipient_id, body, source, self.caller.tenant)
        return read_preferences(self.app, self.recipient_id, self.caller.tenant)


class ConsentList(ApiView):
    @operation(Scope.READ)
    def get(self, id: str, query: PageQuery) -> Page[ConsentOut]:
        """List a recipient's decisions about what they are sent, newest first."""
        recipient = find(Recipient.objects.filter(app=self.app, erased_at=None), external_id=id)
        consents = history.history_of(self.app, recipient)
        return paginate(consents, query, history.present, keys=["decided_at", "id"], owner=id)


class TypeList(ApiView):
    @operation(Scope.READ)
    def get(self, query: PageQuery) -> Page[TypeOut]:
        """List the kinds of notification."""
        return paginate(NotificationType.objects.filter(app=self.app), query, TypeOut)

    @operation(Scope.MANAGE, status=201)
    def post(self, body: TypeIn) -> TypeOut:
        """Create a type. A send also registers one, unless the app has `strict_types`."""
        return TypeOut.model_validate(types.create_type(self.app, body))


class TypeDetail(ApiView):
    def find(self, code: str) -> NotificationType:
        return find(NotificationType.objects.filter(app=self.app), code=code)

    @operation(Scope.READ)
    def get(self, code: str) -> TypeOut:
        """Get a type."""
        return TypeOut.model_validate(self.find(code))

    @operation(Scope.MANAGE)
    def patch(self, code: str, body: TypeChange) -> TypeOut:
        """Change a type."""
        return TypeOut.model_validate(types.update_type(self.find(code), body))

    @operation(Scope.MANAGE)
    def delete(self, code: str) -> None:
        """Notifications of this type, and people's preferences for it, stay.

        A 409 names the rules, templates, workflows and unfinished broadcasts that use it.
        """
        delete_unused(self.find(code))


def _unaudited_if_watchers(kind: str) -> None:
    """They are an app's data, like its recipients, and change as often as its documents do."""
    if kind == TopicKind.WATCHERS:
        audit.leave_out()


class TopicList(ApiView):
    @operation(Scope.READ)
    def get(self, query: TopicQuery) -> Page[TopicOut]:
        """List topics."""
        return paginate(topics.matching(self.app, query), query, TopicOut)

    @operation(Scope.MANAGE, status=201)
    def post(self, body: TopicIn) -> TopicOut:
        """Create a topic. Its first subscriber also makes one."""
        _unaudited_if_watchers(body.kind)
        topics.check_welcome(self.app, body.welcome_workflow)
        return TopicOut.model_validate(topics.create_topic(self.app, body))


class TopicView(ApiView):
    def find(self, code: str) -> Topic:
        topic = find(Topic.objects.filter(app=self.app), code=code)
        _unaudited_if_watchers(topic.kind)
        return topic


class TopicDetail(TopicView):
    @operation(Scope.READ)
    def get(self, code: str) -> TopicOut:
        """Get a topic."""
        return TopicOut.model_validate(self.find(code))

    @operation(Scope.MANAGE)
    def patch(self, code: str, body: TopicChange) -> TopicOut:
        """Rename a topic, change its kind, or say how people join it and are welcomed."""
        topic = self.find(code)
        topics.check_welcome(self.app, body.welcome_workflow)
        return TopicOut.model_validate(topics.change_topic(topic, body.given()))

    @operation(Scope.MANAGE)
    def delete(self, code: str) -> None:
        """Delete the topic and its subscribers. Those who left stay out if it is made again.

        A 409 names the rules, segments and unfinished broadcasts that use it.
        """
        delete_unused(self.find(code))


class TopicPath(Input):
    code: Code


class SubscriberOut(Output):
    id: str = Field(validation_alias=AliasPath("recipient", "external_id"))
    name: str = Field(validation_alias=AliasPath("recipient", "name"))
    subscribed_at: datetime = Field(validation_alias="created_at")


class SubscriberList(TopicView):
    def kind_of(self, code: str, body: Subscribers) -> str:
        parse(TopicPath, {"code": code})
        may_manage = Scope.MANAGE in self.caller.scopes
        kind = topics.kind_for(self.app, code, body.kind, may_manage=may_manage)
        _unaudited_if_watchers(kind)
        return kind

    @operation(Scope.READ)
    def get(self, code: str, query: PageQuery) -> Page[SubscriberOut]:
        """List a topic's subscribers."""
        members = self.find(code).members.select_related("recipient")
        return paginate(members, query, SubscriberOut, keys=["recipient_id"], owner=code)

    @operation(Scope.SEND, Scope.MANAGE)
    def post(self, code: str, body: Subscribers) -> SubscribersChanged:
        """Add subscribers. Someone who left the topic stays out, unless `resubscribe` is set."""
        kind = self.kind_of(code, body)
        return topics.add_subscribers(
            self.app, code, body.recipients, resubscribe=body.resubscribe, kind=kind
        )

    @operation(Scope.SEND, Scope.MANAGE)
    def put(self, code: str, body: Subscribers) -> SubscribersChanged:
        """Replace the subscribers that the app added. Those who joined or were imported stay."""
        kind = self.kind_of(code, body)
        return topics.replace_subscribers(
            self.app, code, body.recipients, resubscribe=body.resubscribe, kind=kind
        )

    @operation(Scope.SEND, Scope.MANAGE)
    def delete(self, code: str, body: Subscribers) -> None:
        """Take these recipients off the topic. It is no opt-out: they can be added again."""
        topic = self.find(code)
        self.kind_of(code, body)
        topics.remove_subscribers(topic, body.recipients)
