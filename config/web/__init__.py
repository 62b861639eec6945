"""The web server: a small ASGI router in front of Django."""
