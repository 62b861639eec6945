from django.utils.translation import gettext_lazy as _

from notify.broadcasts.campaigns import LATE
from notify.sending.drafts import DUPLICATE, UNKNOWN
from outbox.queue.states import Reason

REASON_LABELS = {
    **dict(Reason.choices),
    UNKNOWN: _("No recipient has this id"),
    DUPLICATE: _("Has this event already"),
    LATE: _("The local time has passed"),
}
