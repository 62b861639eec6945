"""Takes one call to an account's hook: verify, trace, apply, pass on."""

from django.db import transaction

from channels import capture
from channels.accounts.selectors import sender_for
from channels.hooks.forwarder import forward
from channels.hooks.signals import mail_returned, receipts_arrived
from channels.inbound import (
    Frame,
    HookAnswer,
    HookRequest,
    Inbound,
    OptOut,
    Undecodable,
    Unverified,
)
from channels.ledger import recorder
from channels.ledger.frames import frame, gets_a_row
from channels.ledger.recorder import Arrival
from channels.ledger.vocabulary import DECODE_ERROR, UNVERIFIED, Category
from channels.models import Account
from channels.suppressions import suppression_list
from channels.transport.redaction import identifier
from channels.vocabulary import SuppressionSource
from core.errors import Invalid, Unauthenticated


def receive(account: Account, request: HookRequest) -> HookAnswer:
    """Safe to repeat. A disabled account still takes receipts for what it sent before."""
    try:
        inbound = sender_for(account).receive(request)
    except Unverified as error:
        note(account, frame(UNVERIFIED))
        raise Unauthenticated(str(error)) from None
    except Undecodable as error:
        note(account, frame(DECODE_ERROR, Category.UNKNOWN))
        raise Invalid.field("body", str(error)) from None

    if inbound.returned_mail:
        mail_returned.send(Account, account=account, raw=inbound.returned_mail)
    arrivals = [_arrival(account, each) for each in inbound.frames]
    recorder.count(arrivals)
    _apply(account, inbound, arrivals, SuppressionSource.HOOK)
    # Last, so that a bot that is down holds up no receipt and no STOP.
    if account.forward_url and not capture.is_on(account.app):
        forward(account, arrivals)
    return inbound.answer


def apply_reports(account: Account, inbound: Inbound) -> None:
    """Apply receipts and opt-outs that were read from a mail that came back."""
    _apply(account, inbound, [], SuppressionSource.RETURNED_MAIL)


def note(account: Account, refused: Frame) -> None:
    """Leave a trace of a call that goes no further."""
    arrivals = [_arrival(account, refused)]
    recorder.count(arrivals)
    recorder.store(arrivals)


def _arrival(account: Account, frame: Frame) -> Arrival:
    return Arrival(account.app, account.provider, account.code, frame)


def _apply(account: Account, inbound: Inbound, arrivals: list[Arrival], source: str) -> None:
    rows_due = [gets_a_row(each) for each in inbound.frames]
    if not (any(rows_due) or inbound.receipts or inbound.opt_outs):
        return
    with transaction.atomic():
        new_rows = recorder.store(arrivals)
        # A STOP that the platform repeats must not undo a START that came in between.
        is_repeat = bool(rows_due) and all(rows_due) and not new_rows
        for opt_out in () if is_repeat else inbound.opt_outs:
            _follow(account, opt_out, source)
        if inbound.receipts:
            receipts_arrived.send(
                Account, account=account, receipts=inbound.receipts, source=source
            )


def _follow(account: Account, opt_out: OptOut, source: str) -> None:
    app, channel, address = account.app, account.channel, identifier(opt_out.address)
    reason, tenant = opt_out.reason, account.tenant
    if opt_out.lifted:
        suppression_list.lift(app, channel, [address], reason, source, tenant)
    else:
        details = {address: opt_out.detail}
        suppression_list.suppress(
            app, channel, [address], reason, source=source, details=details, tenant=tenant
        )
