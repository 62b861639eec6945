"""Signs recipient tokens, with no call to Notify."""

import base64
import hmac
import json
import time


def recipient_token(app: str, recipient: str | int, secret: str, ttl_seconds: int = 3600) -> str:
    """An HS256 JWT that lets a browser or a phone use one person's inbox and preferences."""
    claims = {"app": app, "sub": str(recipient), "exp": int(time.time()) + ttl_seconds}
    parts = ({"alg": "HS256", "typ": "JWT"}, claims)
    signed = b".".join(_encode(json.dumps(part, separators=(",", ":")).encode()) for part in parts)
    return (signed + b"." + _encode(hmac.digest(secret.encode(), signed, "sha256"))).decode()


def _encode(data: bytes) -> bytes:
    return base64.urlsafe_b64encode(data).rstrip(b"=")
