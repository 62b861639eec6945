"""Renders a step's messages before they are stored, so that a mistake fails its run alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

from core.models import Snapshot
from core.rendering import RenderFailure, find_failures
from core.rendering.values import RESERVED
from core.vocabulary import Channel
from notify.sending.dispatching import Mailing
from notify.sending.routing import Addressee

Values = Mapping[str, Any] | None


class Trial(NamedTuple):
    """Addressees whom one request to the helper can judge."""

    snapshot: Snapshot
    addressees: list[Addressee]
    values: list[Values]


def failures_in(mailings: Sequence[Mailing]) -> Iterator[tuple[Addressee, RenderFailure]]:
    for channels, trials in _trials(mailings).items():
        for trial in trials.values():
            by_channel = [find_failures(trial.snapshot, each, trial.values) for each in channels]
            for to, *failures in zip(trial.addressees, *by_channel, strict=True):
                if failure := next(filter(None, failures), None):
                    yield to, failure


def _trials(mailings: Sequence[Mailing]) -> dict[tuple[str, ...], dict[object, Trial]]:
    """Messages for one person each are tried together: their data travels as that person's."""
    found: dict[tuple[str, ...], dict[object, Trial]] = defaultdict(dict)
    for plan, addressees in mailings:
        shown_on = tuple(c for c in plan.header.channels if plan.inbox or c != Channel.IN_APP)
        trials = found[shown_on]
        for to in addressees:
            snapshot, values = to.snapshot, to.values
            is_pooled = len(addressees) == 1 and not snapshot.overrides
            key = (plan.header.template, snapshot.locale) if is_pooled else id(snapshot)
            if is_pooled:
                data = {name: v for name, v in snapshot.data.items() if name not in RESERVED}
                values = {**data, **(values or {})}
            if key not in trials:
                trials[key] = Trial(_without_data(snapshot) if is_pooled else snapshot, [], [])
            trials[key].addressees.append(to)
            trials[key].values.append(values)
    return found


def _without_data(snapshot: Snapshot) -> Snapshot:
    bare = copy(snapshot)
    bare.data = {}
    return bare
