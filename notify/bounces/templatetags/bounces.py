"""What an account's page says of its bounce mailbox."""

from django import template

from channels.models import Account
from notify.bounces.models import BounceMailbox

register = template.Library()


@register.simple_tag
def bounce_mailbox(account: Account) -> BounceMailbox | None:
    return BounceMailbox.objects.filter(account=account).first()
