import base64
import json
import zlib
from datetime import datetime

import pytest

from core.app_settings import TencentIm
from inbox.tencent_im import sign

SETTINGS = {"sdk_app_id": 1400000000, "secret_key": "demo", "expire_seconds": 86400}


def decode(user_sig):
    packed = base64.b64decode(user_sig.translate(str.maketrans("*-_", "+/=")))
    return json.loads(zlib.decompress(packed))


def test_a_user_sig_matches_the_official_sdks():
    assert decode(sign(TencentIm(**SETTINGS), "alice", 1700000000)) == {
        "TLS.ver": "2.0",
        "TLS.identifier": "alice",
        "TLS.sdkappid": 1400000000,
        "TLS.time": 1700000000,
        "TLS.expire": 86400,
        "TLS.sig": "EPqD+YbDXF9+PcmZ21He3lLJU3eNN6p2spVfrpUMkKI=",
    }


def test_a_recipient_gets_a_user_sig_for_their_own_id(api, inbox):
    api.patch("/app", {"tencent_im": SETTINGS}, expect=200)
    answer = inbox.get("/im/usersig", expect=200)
    claims = decode(answer["user_sig"])
    assert answer["user_id"] == claims["TLS.identifier"] == "ada"
    assert answer["sdk_app_id"] == 1400000000
    assert datetime.fromisoformat(answer["expires_at"]).timestamp() == claims["TLS.time"] + 86400


@pytest.mark.parametrize("path", ["/im/usersig", "/users/profiles:batch?user_ids=ada"])
def test_an_app_without_tencent_im_offers_neither_route(path, inbox):
    assert "tencent_im" in inbox.get(path, expect=422)["message"]


def test_profiles_hold_display_fields_and_chosen_attributes_only(
    api, other_app, inbox, make_recipient
):
    api.patch("/app", {"tencent_im": SETTINGS, "profile_attributes": ["level"]}, expect=200)
    private = {"email": "bob@example.com", "phone": "+4915112345678"}
    make_recipient("org/7", name="Bob", country="DE", attributes={"level": 3, "debt": 9}, **private)
    make_recipient("eve", app=other_app)
    items = inbox.get("/users/profiles:batch", user_ids="org/7,eve,ada,ada", expect=200)["items"]
    assert [item["id"] for item in items] == ["org/7", "ada"]
    assert items[0] == {
        "id": "org/7",
        "name": "Bob",
        "avatar_url": None,
        "country": "DE",
        "region": None,
        "attributes": {"level": 3},
    }


@pytest.mark.parametrize("user_ids", ["", ",".join(map(str, range(101)))])
def test_profiles_need_one_to_a_hundred_ids(user_ids, inbox):
    error = inbox.get("/users/profiles:batch", user_ids=user_ids, expect=400)
    assert list(error["details"]) == ["user_ids"]
