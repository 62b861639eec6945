"""What a chat message says, as styled text or as a card, with its action."""

from urllib.parse import urlsplit

from channels.links import ACTION_DROPPED, Link, action_url, has_url, links_of
from channels.providers.chat.cards import card_as_text, is_portable
from channels.providers.chat.markdown import MAX_LINK_LENGTH, parse_markdown
from channels.providers.chat.markup import as_plain
from channels.providers.chat.text import Span, Text
from core.content import Card, CardButton, ChannelContent

MAX_LABEL = 40


def own_words(content: ChannelContent) -> tuple[Text, bool]:
    """The card as text, or else the title and the body; and whether Markdown was too much."""
    if content.card and is_portable(content.card):
        return Text.literal(card_as_text(content.card)), False
    if content.format != "markdown":
        return Text.literal("\n".join(filter(None, [content.title, content.body]))), False
    heading = (Span.bold(content.title), Span("\n")) if content.title else ()
    source = content.body or ""

    from markdown_it.common.utils import unescapeAll

    body = parse_markdown(source)
    return Text((*heading, *(body or Text.literal(unescapeAll(source))).spans)), body is None


def action_line(content: ChannelContent, words: Text) -> list[Span]:
    """What to add to the words so that they show the action's address."""
    url = action_url(content)
    if not url or any(span.link == url for span in words.spans) or has_url(as_plain(words), url):
        return []
    gap = [Span("\n")] if words.characters and not words.characters.endswith("\n") else []
    # In markup, only a link is sure to keep all of an address. Plain text stays plain.
    is_link = words.is_styled and len(url) <= MAX_LINK_LENGTH
    return [*gap, Span(url, link=url if is_link else None)]


def with_action_button(card: Card, url: str | None) -> Card:
    """A card's text is not pressable everywhere. The host labels the button in any language."""
    if not url or has_url(card_as_text(card), url):
        return card
    label = (urlsplit(url).hostname or url)[-MAX_LABEL:]
    button = CardButton.model_construct(label=label, url=url)
    return card.model_copy(update={"buttons": [*card.buttons, button]})


def unshowable_action(content: ChannelContent) -> list[Link]:
    return [link for link in links_of(content) if link.loss == ACTION_DROPPED and not link.url]


def with_action_shown(content: ChannelContent) -> ChannelContent:
    """The same, written back as content, for a reader who sees no platform's markup."""
    if content.card and is_portable(content.card):
        card = with_action_button(content.card, action_url(content))
        return content.model_copy(update={"card": card})
    if not action_line(content, own_words(content)[0]):
        return content
    url = action_url(content)
    line = f"<{url}>" if content.format == "markdown" else url
    return content.model_copy(update={"body": "\n".join(filter(None, [content.body, line]))})
