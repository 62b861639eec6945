"""The kinds of block. What a block lacks is found by `markup`, which can name its place."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from core.content import MAX_BODY_BYTES
from core.schemas import Input, max_bytes
from core.validation.addresses import MAX_URL_LENGTH

MAX_BLOCKS = 200  # With those in columns.
MAX_COLUMNS = 3
MAX_LINE_LENGTH = 1000

Align = Literal["start", "center", "end"]
Line = Annotated[str, Field(max_length=MAX_LINE_LENGTH)]
Address = Annotated[str, Field(max_length=MAX_URL_LENGTH)]


class HeadingBlock(Input):
    type: Literal["heading"]
    text: Line
    level: int = Field(1, ge=1, le=3)
    align: Align = "start"


class TextBlock(Input):
    type: Literal["text"]
    html: Annotated[str, max_bytes(MAX_BODY_BYTES)] = Field(
        description="Paragraphs, lists, quotes, links, bold and italics. Other markup is dropped."
    )
    align: Align = "start"


class ImageBlock(Input):
    type: Literal["image"]
    url: Address
    alt: Line = ""
    link: Address = ""
    width: int = Field(100, ge=10, le=100, description="In percent of the room that it has.")
    align: Align = "center"


class ButtonBlock(Input):
    type: Literal["button"]
    label: Line
    url: Address
    align: Align = "start"


class DividerBlock(Input):
    type: Literal["divider"]


class PartialBlock(Input):
    type: Literal["partial"]
    code: str = Field(max_length=100)


class ContentBlock(Input):
    """Where a layout shows the message."""

    type: Literal["content"]


_InColumn = HeadingBlock | TextBlock | ImageBlock | ButtonBlock | DividerBlock | PartialBlock


class ColumnsBlock(Input):
    type: Literal["columns"]
    columns: list[list[Annotated[_InColumn, Field(discriminator="type")]]] = Field(
        min_length=2, max_length=MAX_COLUMNS
    )


Block = _InColumn | ColumnsBlock | ContentBlock


def each_block(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, ColumnsBlock):
            for column in block.columns:
                yield from column


def _not_too_many(blocks: list[Block]) -> list[Block]:
    if sum(1 for _block in each_block(blocks)) > MAX_BLOCKS:
        raise ValueError(f"There may be at most {MAX_BLOCKS} blocks, with those in columns.")
    return blocks


Blocks = Annotated[
    list[Annotated[Block, Field(discriminator="type")]],
    Field(max_length=MAX_BLOCKS),
    AfterValidator(_not_too_many),
]


class BlockList(Input):
    blocks: Blocks
