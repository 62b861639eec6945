"""`GET /messages/stream`: server-sent events, with no thread or database connection per client."""

from inbox.stream.endpoint import application

__all__ = ["application"]
