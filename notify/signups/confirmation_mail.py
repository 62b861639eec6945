"""The confirmation mail. Its words are ours and the app's; none is a visitor's."""

from collections.abc import Iterable

from core.content import MAX_TITLE, Action, Card, CardButton, Content
from core.errors import Invalid
from core.languages.catalogue import Strings, own_strings
from core.languages.confirmation import WORDS, texts_in
from core.locales import match_locale
from core.models import App
from core.validation.links import URL_ACTION, check_links
from core.vocabulary import Channel
from notify.branding.brands import brand_of
from notify.pipeline.requests import AddressTarget, SendRequest
from notify.preferences.models import Topic


def mail_language(app: App, wanted: Iterable[str | None]) -> str:
    """The first of `wanted` that Notify or the app has the mail in, else the app's locale."""
    own = [tag for tag, texts in app.strings.items() if texts.keys() & texts_in("en").keys()]
    known = (tag for tag in (*wanted, app.locale) if tag and match_locale([*WORDS, *own], tag))
    return next(known, "en")


def confirmation(app: App, topic: Topic, email: str, url: str, locale: str | None) -> SendRequest:
    """Mandatory, to reach someone who once left. Sensitive, since its link is a credential."""
    wanted = mail_language(app, [locale])
    ours = match_locale(WORDS, wanted)
    language = ours or match_locale(app.strings, wanted) or "en"
    words = Strings(language, texts_in(ours or "en") | own_strings(app.strings, wanted))
    name, sender = topic.name or topic.code, brand_of(app)["name"]
    title, otherwise = words.say("mail_title"), words.say("mail_otherwise")
    ask = words.say("mail_ask" if sender else "mail_ask_without_sender", topic=name, sender=sender)
    action = _button(app, url)
    # An action's button has no label of its own; a card's button to the same link replaces it.
    card = Card(buttons=[CardButton(label=title, url=url)]) if action else None
    paragraphs = [ask, otherwise] if action else [ask, url, otherwise]
    return SendRequest(
        to=[AddressTarget(email=email, locale=language)],
        content=Content(
            title=f"{title}: {name}"[:MAX_TITLE],
            body="\n\n".join(paragraphs),
            action=action,
            card=card,
        ),
        channels=[Channel.EMAIL],
        inbox=False,
        mandatory=True,
        sensitive=True,
        producer="signup",
    )


def _button(app: App, url: str) -> Action | None:
    """None where the app's `actions` or `link_hosts` allow no button that leads to Notify."""
    action = Action(type=URL_ACTION, param=url)
    try:
        check_links(app, {"action": dict(action)})
    except Invalid:
        return None
    return action
