from django.db import connection
from django.test.utils import CaptureQueriesContext

LIST = "/admin/inbox/inboxmessage/"
MARKUP = "<img src=x onerror=alert(1)>"


def test_markup_in_a_title_shows_as_text(ada, make_message, admin_client):
    row = make_message(ada, MARKUP)
    for url in (LIST, f"{LIST}{row.pk}/change/"):
        html = admin_client.get(url).text
        assert "&lt;img src=x onerror=alert(1)&gt;" in html
        assert MARKUP not in html


def test_an_operator_sees_only_their_apps_messages_and_changes_none(
    app, other_app, ada, make_recipient, make_message, make_operator
):
    ours = make_message(ada, "Ours")
    theirs = make_message(make_recipient("ada", app=other_app), "Theirs")
    operator = make_operator(app, "manager")
    assert list(operator.get(LIST, {"q": "ada"}).context["cl"].result_list) == [ours]
    assert operator.get(f"{LIST}{theirs.pk}/change/").status_code == 302
    assert operator.post(f"{LIST}{ours.pk}/delete/", {"post": "yes"}).status_code == 403


def test_the_list_finds_by_notification_and_filters_by_read(ada, inbox, make_message, admin_client):
    read, unread = make_message(ada), make_message(ada)
    inbox.post(f"/messages/{read.pk}/read", expect=200)
    for query in ({"q": unread.notification_id}, {"read_at__isempty": "1"}):
        assert list(admin_client.get(LIST, query).context["cl"].result_list) == [unread]


def test_the_list_costs_the_same_for_any_number_of_rows(ada, make_message, admin_client):
    def cost():
        with CaptureQueriesContext(connection) as queries:
            assert admin_client.get(LIST).status_code == 200
        return len(queries)

    make_message(ada)
    cost()
    with_one = cost()
    for _ in range(10):
        make_message(ada)
    assert cost() == with_one
