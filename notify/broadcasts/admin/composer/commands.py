"""What the composer's script can ask for. Each command first saves the form that came with it."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from core.admin.wording import plain_error
from core.errors import Invalid, NotifyError
from core.models.rows import RecipientRow
from core.schemas import parse
from core.validation.plain_data import check_plain_data
from notify.broadcasts.admin.composer import wording
from notify.broadcasts.admin.composer.audience import quick_count
from notify.broadcasts.admin.composer.draft import Draft, variant_name
from notify.broadcasts.admin.composer.review import Review, review
from notify.broadcasts.admin.composer.samples import reader_for, samples_of
from notify.broadcasts.campaigns import Campaign
from notify.broadcasts.models import Broadcast, Status
from notify.broadcasts.preparing import composing
from notify.broadcasts.preparing.trial_mails import MAX_TEST_ADDRESSES, TestMailIn, send_test
from notify.broadcasts.requests import MAX_VARIANTS, BroadcastRequest
from notify.pipeline.requests import MAX_ATTACHMENT_BYTES, AttachmentIn

_LOOKING = ("save", "review", "test")
# After these the page is loaded again, since its fields are others.
_RESHAPING = ("add-variant", "remove-variant", "attach", "detach")


class Commands:
    NAMES = (*_LOOKING, *_RESHAPING, "send", "revert")

    def __init__(self, request: HttpRequest, job: Broadcast, argument: str) -> None:
        self._request, self._job, self._app = request, job, job.app
        self._position = int(argument) if argument.isdecimal() and len(argument) < 4 else 0
        self._draft = Draft(job.app, job, request.POST)

    def save(self, name: str) -> None:
        """The job is locked meanwhile."""
        job, draft = self._job, self._draft
        if name == "revert":
            composing.forget_form(job)
            return
        if name == "attach":
            self._attach()
        elif name == "detach":
            composing.detach(job, self._position)
        draft.read()
        values, wanted = draft.values(), draft.request
        check_plain_data(values)
        self._revision = self._request.POST.get("revision", "")
        if self._revision and "is_untouched" in self._request.POST and name in _LOOKING:
            return  # Opening it changes nothing.
        if name in ("add-variant", "remove-variant"):
            values["messages"], wanted = self._reshaped(name, values["messages"]), None
        if refusal := composing.save_form(job, values, draft.blocks, wanted):
            draft.note(refusal)
        self._revision = composing.revision_of(job)

    def answer(self, name: str) -> dict[str, Any]:
        if name == "revert":
            messages.success(self._request, _("Your changes were dropped."))
            return {"is_done": True, "leave": True}
        answer: dict[str, Any] = {"revision": self._revision}
        if name in _RESHAPING:
            return answer | {"reload": True}
        if name == "test":
            return answer | self._test()
        answer |= self._glance() if name == "save" else self._review(name == "send")
        return answer | {"problems": [each._asdict() for each in self._draft.problems]}

    def _attach(self) -> None:
        for file in self._request.FILES.getlist("file"):
            given = {"filename": file.name, "data": file.read(MAX_ATTACHMENT_BYTES + 1)}
            kind = file.content_type or "application/octet-stream"
            composing.attach(self._job, parse(AttachmentIn, given | {"content_type": kind}))

    def _reshaped(self, name: str, variants: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if name == "remove-variant":
            left = [each for n, each in enumerate(variants) if n != self._position] or variants
            return left if len(left) > 1 else [left[0] | {"name": ""}]
        named = [
            each | {"name": each["name"] or variant_name(n), "weight": each["weight"] or 1}
            for n, each in enumerate(variants)
        ]
        taken = {each["name"] for each in named}
        free = next(it for n in range(MAX_VARIANTS + 1) if (it := variant_name(n)) not in taken)
        return [*named, named[-1] | {"name": free}][:MAX_VARIANTS]

    def _reader(self) -> RecipientRow:
        draft = self._draft
        return reader_for(self._app, draft.audience, draft.form.cleaned_data.get("reader"))

    def _glance(self) -> dict[str, Any]:
        """The live count, and the preview beside each message."""
        draft, count, previews = self._draft, "", []
        if draft.audience:
            with draft.noting():
                size = quick_count(self._app, draft.audience)
                count = _("Too many to count now") if size is None else wording.people(size)
        if sample := draft.sample or self._sample_of_finished_blocks():
            try:
                samples = samples_of(Campaign.compose(self._app, sample), sample, self._reader())
                groups = [samples] if sample.workflow else [[each] for each in samples]
                previews = [self._fragment("samples", samples=each) for each in groups]
            except NotifyError as error:
                draft.note(error)
                previews = [self._fragment("samples", error=plain_error(error))]
                previews *= len(draft.messages)
        return {"count": count, "previews": previews}

    def _sample_of_finished_blocks(self) -> BroadcastRequest | None:
        """A button that has no link yet should not blank the whole preview."""
        data = self._request.POST.copy()
        names = [f"{each.prefix}-blocks" for each in self._draft.messages]
        if not (
            finished := {n: str(data[f"{n}-finished"]) for n in names if f"{n}-finished" in data}
        ):
            return None
        data.update(finished)
        draft = Draft(self._app, self._job, data)
        draft.read()
        return draft.sample

    def _review(self, is_to_send: bool) -> dict[str, Any]:
        draft, made = self._draft, None
        if draft.request:
            with draft.noting():
                made = review(self._app, draft.request, self._reader())
                for path, why in made.stops:
                    draft.note_at(path, why)
        is_stale = is_to_send and made and made.seal != self._request.POST.get("seal")
        if is_to_send and made and not (draft.problems or is_stale):
            with draft.noting():
                return self._finish(made)
        page = self._fragment(
            "review",
            review=made,
            problems=draft.problems,
            is_stale=is_stale,
            is_draft=self._job.status == Status.DRAFT,
            may_send=made and not draft.problems,
        )
        return {"review": page} | ({"count": made.people} if made else {})

    @transaction.atomic
    def _finish(self, made: Review) -> dict[str, Any]:
        wanted = self._draft.request
        assert wanted is not None
        job = composing.lock_for_editing(self._job, self._revision)
        was_draft = job.status == Status.DRAFT
        job = composing.finish(job, wanted, self._draft.blocks)
        if job.status == Status.RUNNING:
            text = _("It is on its way to %(people)s.")
        elif was_draft:
            text = _("It is scheduled, for %(people)s as the audience stands.")
        else:
            text = _("Your changes are saved.")
        messages.success(self._request, text % {"people": made.people})
        return {"is_done": True, "leave": True}

    def _test(self) -> dict[str, Any]:
        if not (wanted := self._draft.request or self._draft.sample):
            return {"test_error": _("Finish the message first.")}
        person = self._reader()
        addresses = self._request.POST.get("test_to", "").replace(",", " ").split()
        body = {"to": addresses, "name": person.name or None, "locale": person.locale or None}
        try:
            check_plain_data(body)
            test = parse(TestMailIn, body | {"attributes": person.attributes})
        except Invalid:
            text = _("Give from 1 to %(most)s email addresses, with commas between them.")
            return {"test_error": text % {"most": MAX_TEST_ADDRESSES}}
        try:
            send_test(self._job, test, wanted)
        except NotifyError as error:
            return {"test_error": plain_error(error)}
        return {"test_done": _("A test is on its way to %s.") % ", ".join(test.to)}

    def _fragment(self, name: str, **context: Any) -> str:
        return render_to_string(f"admin/broadcasts/composer/{name}.html", context)
