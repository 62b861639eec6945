"""The Celery queues, named here so that the launcher can list them without Django."""

DELIVERY_QUEUES = ("email", "sms", "wechat", "push", "chat", "webhook", "events")
CONTROL_QUEUE = "control"
BULK_QUEUE = "bulk"
ALL_QUEUES = (*DELIVERY_QUEUES, CONTROL_QUEUE, BULK_QUEUE)
