"""A nearly empty section is listed without fetching the rows of the others, or sorting."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

CROWD_THE_INBOX = """
    INSERT INTO inbox_message (recipient_id, notification_id, snapshot_id, section, expires_at,
                               sent_at, visible_at)
    SELECT %s, -n, -n, CASE WHEN n <= 3000 THEN %s ELSE %s END, '9999-01-01', now(), now()
      FROM generate_series(%s::int, %s::int) AS n
"""


@pytest.mark.parametrize(
    ("rare", "common", "index"),
    [("activity", "system", "message_by_section"), ("system", "activity", "message_by_folder")],
)
def test_the_index_finds_the_section(ada, inbox, make_message, rare, common, index):
    wanted = make_message(ada, section=rare)
    with connection.cursor() as cursor:
        cursor.execute(CROWD_THE_INBOX, [ada.pk, common, rare, 1, 3000])
        # The section is rare only in this inbox, so the statistics are no help.
        cursor.execute(CROWD_THE_INBOX, [-1, common, rare, 3001, 6000])
        cursor.execute("ANALYZE inbox_message")
        with CaptureQueriesContext(connection) as queries:
            page = inbox.get(f"/messages?section={rare}", expect=200)
        sql = next(each["sql"] for each in queries if f"= '{rare}'" in each["sql"])
        cursor.execute(f"EXPLAIN {sql}")
        plan = [line for (line,) in cursor.fetchall()]

    assert [str(item["id"]) for item in page["items"]] == [str(wanted.pk)]
    assert any(f"Scan Backward using {index}" in line for line in plan), plan
    assert any("Index Cond" in line and f"'{rare}'" in line for line in plan), plan
