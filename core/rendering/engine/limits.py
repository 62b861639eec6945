"""What one rendering may use, and the error for a template that cannot be rendered."""

MAX_STEPS = 100_000
MAX_CPU_SECONDS = 1
MAX_MEMORY_BYTES = 256 * 1024 * 1024
# Twice the limit on literal HTML, since inlining repeats each rule on every element it matches.
MAX_OUTPUT_CHARACTERS = 1024 * 1024


class Fault(Exception):
    """Something wrong with a template or its data, in words for its author."""

    def __init__(self, message: str, line: int | None = None, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.field = field


def check_output_size(characters: int) -> None:
    if characters > MAX_OUTPUT_CHARACTERS:
        raise Fault(f"the output is longer than {MAX_OUTPUT_CHARACTERS:,} characters")
