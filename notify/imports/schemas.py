from datetime import datetime

from pydantic import AliasPath, Field

from core.schemas import BlankAsNull, Output
from notify.imports.models import Status
from notify.imports.options import ImportOptions
from notify.imports.vocabulary import Kind


class ImportForm(ImportOptions):
    """The multipart body, as the OpenAPI schema describes it."""

    file: bytes = Field(description="CSV, TSV, XLSX or JSON Lines.")


class RowErrorOut(Output):
    row: int
    column: str | None
    message: str


class ColumnOut(Output):
    header: str
    read_as: str


class ImportOut(Output):
    id: str
    status: Status
    filename: str
    kind: Kind = Field(validation_alias=AliasPath("options", "kind"))
    topic: str | None = Field(validation_alias=AliasPath("options", "topic"))
    dry_run: bool = Field(validation_alias=AliasPath("options", "dry_run"))
    progress: float
    created: int
    updated: int
    unchanged: int
    suppressed: int
    rejected: int
    errors: list[RowErrorOut]
    error_message: BlankAsNull = Field(description="What stopped the whole file.")
    columns: list[ColumnOut]
    created_by: str
    created_at: datetime
    finished_at: datetime | None
