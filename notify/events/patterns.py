"""Patterns for event types and Kafka topics, in which `*` stands for any text."""


def matches(pattern: str, text: str) -> bool:
    """Takes linear time, where a regular expression with many stars would not."""
    if "*" not in pattern:
        return text == pattern
    first, *middle, last = pattern.split("*")
    start, end = len(first), len(text) - len(last)
    if start > end or not (text.startswith(first) and text.endswith(last)):
        return False
    for piece in middle:
        if (found := text.find(piece, start, end)) < 0:
            return False
        start = found + len(piece)
    return True
