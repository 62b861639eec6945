import hmac
import json
from base64 import b64decode

import pytest

from channels.inbound import HookRequest, Unverified
from channels.outcomes import Concern, Rejected, RetryLater, Unknown
from tests.channels.providers.chat.suite import PHOTO, REPORT, ChatSuite
from tests.fixtures.providers import deliver, make_sender
from tests.fixtures.receivers import Answer

TOKEN = "onebot-access-token"
SECRET = "onebot-secret"


def segments(request, kind):
    return [segment["data"] for segment in request.json["message"] if segment["type"] == kind]


class TestOneBot(ChatSuite):
    provider = "onebot"
    address = "10001"
    message_id = "-7"

    def config(self, url):
        return {"base_url": url, "access_token": TOKEN, "secret": SECRET}

    def wrong_credentials(self, url):
        return {"access_token": "wrong"}

    def serve(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Answer(403)
        field = {"/send_private_msg": "user_id", "/send_group_msg": "group_id"}[request.path]
        assert request.json[field] == 10001
        assert isinstance(request.json["message"], list), "a string would be read for CQ codes"
        return Answer(200, {"status": "ok", "retcode": 0, "data": {"message_id": -7}})

    def shown(self, request):
        return "".join(data["text"] for data in segments(request, "text"))

    def pinged(self, request):
        return {data["qq"] for data in segments(request, "at")}

    @pytest.mark.parametrize(
        ("kind", "path"), [(None, "/send_group_msg"), ("direct", "/send_private_msg")]
    )
    def test_a_destination_is_a_group_unless_it_says_otherwise(self, sent, kind, path):
        assert sent(kind=kind)[0].path == path

    def test_a_recipient_gets_a_direct_message(self, service, sender):
        deliver(sender, self.message())

        assert service.received[0].path == "/send_private_msg"

    def test_it_replies_sends_images_and_names_other_files(self, sent):
        text, image, note = sent(attachments=[REPORT, PHOTO], reply_to="9")

        assert segments(text, "reply") == [{"id": "9"}]
        assert (
            b64decode(segments(image, "image")[0]["file"].removeprefix("base64://")) == PHOTO.data
        )
        assert REPORT.filename in self.shown(note)

    def test_an_error_inside_a_200_is_not_sent(self, outcome_of):
        outcome = outcome_of(Answer(200, {"status": "failed", "retcode": 1200, "wording": "muted"}))

        assert outcome == RetryLater("1200: muted", concerns=Concern.ADDRESS)

    def test_a_queued_message_is_not_known_to_be_sent(self, outcome_of):
        assert isinstance(outcome_of(Answer(200, {"status": "async", "retcode": 1})), Unknown)

    def test_an_address_that_is_no_number_is_rejected(self, sender):
        assert isinstance(deliver(sender, self.message(address="lobby")), Rejected)


def receive(event, secret=SECRET):
    body = json.dumps({"self_id": 1, "time": 1700000000, **event}).encode()
    headers = {"x-signature": "sha1=" + hmac.digest(secret.encode(), body, "sha1").hex()}
    sender = make_sender("onebot", TestOneBot().config("http://127.0.0.1"))
    return sender.receive(HookRequest(url="", headers=headers, body=body)).frames[0]


def test_a_wrong_signature_is_refused():
    with pytest.raises(Unverified):
        receive({}, "other")


@pytest.mark.parametrize(
    ("name", "tier", "category"),
    [
        ("message.group", "t1", ""),
        ("meta_event.heartbeat", "t1", ""),
        ("meta_event.lifecycle.connect", "t2", "link"),
        ("notice.group_increase", "t2", "join"),
        ("notice.group_decrease", "t2", "leave"),
        ("notice.friend_recall", "t2", "recall"),
        ("notice.group_ban", "t2", "ban"),
        ("notice.group_admin", "t2", "admin"),
        ("notice.group_upload", "t2", "item"),
        ("notice.notify.poke", "t2", "poke"),
        ("request.friend", "t3", "friend_request"),
        ("request.group", "t3", "group_request"),
        ("notice.brand_new", "t2", "unknown"),
    ],
)
def test_events_are_classified(name, tier, category):
    post_type, detail, *sub_type = name.split(".")
    event = {"post_type": post_type, f"{post_type}_type": detail, "sub_type": "".join(sub_type)}

    frame = receive(event)

    assert (frame.platform_type, frame.tier, frame.category) == (name, tier, category)


def test_a_kick_names_who_did_it_to_whom():
    kick = {"post_type": "notice", "notice_type": "group_decrease", "sub_type": "kick_me"}

    frame = receive(kick | {"group_id": 5, "operator_id": 2, "user_id": 1})

    assert (frame.group_id, frame.channel_type) == ("5", "group")
    assert (frame.actor_id, frame.target_id, frame.self_related) == ("2", "1", True)
