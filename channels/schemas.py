from datetime import datetime
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from channels.vocabulary import SuppressionReason
from core.addresses import normalize_email, normalize_phone
from core.paging import PageQuery
from core.schemas import BlankAsNull, Input, Output

MAX_ADDRESS_LENGTH = 4096

OutboundChannel = Literal["email", "sms", "wechat", "push", "chat", "webhook"]


class SuppressionChange(Input):
    reason: SuppressionReason


class SuppressionIn(Input):
    channel: OutboundChannel
    address: str = Field(min_length=1, max_length=MAX_ADDRESS_LENGTH)
    reason: SuppressionReason = SuppressionReason.MANUAL

    @field_validator("address")
    @classmethod
    def _as_a_recipient_stores_it(cls, address: str, info: ValidationInfo) -> str:
        match info.data.get("channel"):
            case "email":
                return normalize_email(address)
            case "sms":
                return normalize_phone(address)
        return address


class SuppressionQuery(PageQuery):
    channel: OutboundChannel | None = None
    address: str | None = Field(None, max_length=MAX_ADDRESS_LENGTH)
    reason: SuppressionReason | None = None


class SuppressionOut(Output):
    id: str
    channel: OutboundChannel
    address: BlankAsNull = Field(description="Null once its owner has been erased.")
    reason: SuppressionReason
    created_at: datetime


class CapturedFilter(Input):
    channel: OutboundChannel | None = None
    address: str | None = Field(None, max_length=MAX_ADDRESS_LENGTH)
    notification_id: str | None = None


class CapturedQuery(CapturedFilter, PageQuery):
    pass


class CapturedFile(Output):
    filename: str
    content_type: str
    content_id: str | None
    size: int


class CapturedOut(Output):
    id: str
    notification_id: str | None
    recipient: BlankAsNull
    channel: OutboundChannel
    account: BlankAsNull
    address: BlankAsNull
    type: str
    content: dict[str, Any] = Field(description="As rendered for this recipient and channel.")
    attachments: list[CapturedFile]
    unsubscribe_url: BlankAsNull
    idempotency_key: str = Field(validation_alias="key")
    created_at: datetime
