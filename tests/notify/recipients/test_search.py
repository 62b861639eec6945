"""Finding people by a part of their name, email, id or phone."""

from django.utils import timezone

from core.models import Recipient
from notify.recipients.selectors import recipients_of, search


def found(app, text, limit=10):
    return [each.external_id for each in search(recipients_of(app), text, limit)]


def test_any_part_finds_a_person_in_any_case(app, other_app, make_recipient):
    make_recipient("u-17", name="Ada Lovelace", email="Ada.L@Example.com", phone="+14155550123")
    make_recipient("ÜB-2", name="Émile Иванов", email="100%_e@example.org")
    make_recipient("u-3", name="王小明")
    make_recipient("ada", app=other_app)
    make_recipient("gone", name="Ada", erased_at=timezone.now())
    wanted = {
        "u-17": ["VELA", "lovelace ada", "a.l@ex", "-17", "5550", "+1 415 555 0123", " ada "],
        "ÜB-2": ["éMILE", "иВАН", "üb-", "%", "_", "ов .org"],
        "u-3": ["小明", "王"],
    }
    for external_id, texts in wanted.items():
        assert {text: found(app, text) for text in texts} == {t: [external_id] for t in texts}
    assert [found(app, text) for text in ("ada émile", "\\", "a\0", "17ada")] == [[]] * 4


def test_a_whole_id_comes_first_however_many_others_match(app):
    ids = [*(f"ann{number}" for number in range(30)), "ann"]
    Recipient.objects.bulk_create(Recipient(app=app, external_id=each) for each in ids)
    first, *others = found(app, "ann", limit=5)
    assert (first, len(set(others) - {"ann"})) == ("ann", 4)
    assert found(app, "ann", limit=1) == found(app, "", limit=1) == ["ann"]
