"""Every change to a rule, from the API, the admin or a file."""

from django.db import transaction

from core.db.lookups import find_setting
from core.models import App
from notify.broadcasts.requests import Audience
from notify.events.base_settings import new_coded
from notify.events.models import Rule
from notify.events.rules.checks import check_definition
from notify.events.rules.schemas import RuleChange, RuleIn
from notify.segments.actions import check_audience

MAX_RULES_PER_APP = 1000


@transaction.atomic
def create_rule(app: App, given: RuleIn) -> Rule:
    return _save(new_coded(Rule, app, given.code, MAX_RULES_PER_APP), given)


@transaction.atomic
def change_rule(app: App, code: str, change: RuleChange) -> Rule:
    app.bump_revision()  # Locks the app, so that two changes cannot lose each other's fields.
    rule = find_setting(Rule, app, code)
    return _save(rule, RuleIn.changed(rule, change))


@transaction.atomic
def put_rule(app: App, given: RuleIn) -> Rule:
    """Creates the rule, or replaces it whole."""
    if Rule.objects.filter(app=app, code=given.code).exists():
        return _save(find_setting(Rule, app, given.code), given)
    return create_rule(app, given)


def _save(rule: Rule, given: RuleIn) -> Rule:
    given.check()
    if isinstance(given.audience, dict) and given.audience != rule.definition.get("audience"):
        audience = Audience.model_validate(given.audience)
        check_audience(rule.app, audience.segment, audience.filter)
    check_definition(rule.app, given.definition(), rule.definition)
    rule.event_type, rule.action, rule.enabled = given.event_type, given.action, given.enabled
    rule.definition = given.definition()
    rule.save()
    return rule
