"""Marks what was captured, and the notifications whose dead letters were deleted."""

from typing import Any

from django.db import migrations

BATCH = 5000  # Each commits by itself, so a receipt waits for no row lock for long.

NEXT_BATCH = (
    "SELECT max(id) FROM (SELECT id FROM outbox_entry WHERE id > %s ORDER BY id LIMIT %s) e"
)
MARK_CAPTURED = """
UPDATE outbox_entry SET reason = 'captured'
 WHERE id > %s AND id <= %s AND status = 'sent' AND reason = ''
   AND (account_id IS NULL
        OR account_id IN (SELECT id FROM channels_account WHERE provider = 'mailbox')
        OR (SELECT true FROM channels_capturedmessage WHERE key = idempotency_key::text))
"""
MARK_NOTIFICATIONS = """
WITH own AS (
    SELECT id, parent_broadcast_id FROM core_notification
     WHERE id IN (SELECT notification_id FROM outbox_entry
                   WHERE id > %s AND id <= %s AND deleted_at IS NOT NULL)
)
UPDATE core_notification SET has_deleted_dead_letters = true
 WHERE id IN (SELECT id FROM own UNION SELECT parent_broadcast_id FROM own)
   AND NOT has_deleted_dead_letters
"""


def mark_stored(apps: Any, schema_editor: Any) -> None:
    after = 0
    with schema_editor.connection.cursor() as cursor:
        while True:
            cursor.execute(NEXT_BATCH, [after, BATCH])
            if (last := cursor.fetchone()[0]) is None:
                return
            cursor.execute(MARK_CAPTURED, [after, last])
            cursor.execute(MARK_NOTIFICATIONS, [after, last])
            after = last


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("outbox", "0004_refusals"), ("core", "0003_deleted_dead_letters")]
    operations = [migrations.RunPython(mark_stored, migrations.RunPython.noop)]
