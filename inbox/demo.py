from django.conf import settings

from core.models import App
from core.tokens import mint_token

TOKEN_SECONDS = 24 * 3600


def demo_url(app: App, external_id: str) -> str:
    """A page that shows this recipient's inbox in `<notify-inbox>`, for a day."""
    token, _ = mint_token(app, external_id, TOKEN_SECONDS)
    return f"{settings.NOTIFY.public_url}{settings.STATIC_URL}inbox/demo/index.html#token={token}"
