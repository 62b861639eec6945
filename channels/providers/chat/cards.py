"""What every platform's cards have in common, and the text that stands in for one."""

from core.content import Card


def is_portable(card: Card) -> bool:
    """False for a card that holds only `native` forms."""
    return bool(card.title or card.text or card.image_url or card.fields or card.buttons)


def only_links(card: Card) -> bool:
    """A button with a value needs a callback, which a group robot does not have."""
    return all(button.url for button in card.buttons)


def field_lines(card: Card) -> list[str]:
    return [f"{field.label}: {field.value}" for field in card.fields]


def card_body(card: Card) -> str:
    return "\n".join(filter(None, [card.text, *field_lines(card)]))


def card_as_text(card: Card) -> str:
    buttons = [f"{b.label}: {b.url}" if b.url else f"[{b.label}]" for b in card.buttons]
    return "\n".join(filter(None, [card.title, card_body(card), card.image_url, *buttons]))
