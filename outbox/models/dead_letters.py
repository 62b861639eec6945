from django.utils.translation import gettext_lazy as _

from outbox.models.entries import Entry


class DeadLetter(Entry):
    """Gives dead entries a page of their own in the admin."""

    class Meta:
        proxy = True
        verbose_name = _("dead letter")
        verbose_name_plural = _("dead letters")
