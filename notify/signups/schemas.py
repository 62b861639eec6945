from typing import Annotated, Literal

from pydantic import Field, IPvAnyAddress

from core.schemas import Input, JsonObject, Label, Locale, Output, max_bytes
from core.validation.addresses import Email, WebUrl
from notify.recipients.schemas import MAX_ATTRIBUTE_BYTES


class SignupIn(Input):
    email: Email
    name: Label | None = Field(None, description="Used only if the person is new.")
    attributes: Annotated[JsonObject, max_bytes(MAX_ATTRIBUTE_BYTES)] | None = Field(
        None, description="Used only if the person is new."
    )
    ip: IPvAnyAddress | None = Field(
        None, description="The visitor's, for the consent and for the limit by network."
    )
    locale: Locale | None = Field(None, description="Of the mail; by default the app's.")
    page: WebUrl | None = Field(None, description="Where your form is, for the consent.")


class SignupOut(Output):
    status: Literal["pending"] = Field("pending", description="The same for every address.")
