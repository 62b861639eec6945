"""Email over SMTP, with pooled connections and optional DKIM."""

import asyncio
import re
import ssl
from base64 import b64encode
from typing import Annotated, Literal, Self

import aiosmtplib
from pydantic import Field, SecretStr, field_validator, model_validator

from channels import guard
from channels.attempt import NotSent
from channels.config import Token
from channels.message import Part
from channels.outcomes import (
    Accepted,
    AccountFault,
    AddressDead,
    Concern,
    Halt,
    Outcome,
    Rejected,
    RetryLater,
    Unknown,
)
from channels.pool import IdleConnections
from channels.private_keys import rsa_key
from channels.provider import AccountInfo
from channels.providers.email import mime
from channels.providers.email.dkim import DkimSigner
from channels.providers.email.mail import EmailConfig, EmailProvider, Mail
from channels.providers.email.smtp_connection import Connection, Transaction

DEFAULT_PORTS = {"starttls": 587, "tls": 465, "none": 25}
MAX_CONNECTIONS = 100
IDLE_SECONDS = 20.0  # Well inside the five minutes that RFC 5321 asks a server to wait.

DnsName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,253}$")]

# Enhanced status codes (RFC 3463), and the words of servers that have none.
_NO_SUCH_MAILBOX = re.compile(
    r"\b5\.(1\.(1|2|3|6|10)|2\.1)\b|user unknown|unknown user|no such (user|mailbox)", re.I
)
_ACCOUNT_REFUSED = re.compile(r"^53[0458]|\b5\.4\.5\b")  # Log in first; daily quota spent.
_PERHAPS_THE_ACCOUNT = re.compile(r"relay(ing)? (access )?(denied|not)|sender address rej", re.I)


class SmtpConfig(EmailConfig):
    host: str = Field(pattern=r"^[\w.:-]+$", max_length=253)
    port: int | None = Field(None, ge=1, le=65535, description="Default: 587, 465 or 25.")
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: str | None = Field(None, pattern=r"^[^\x00-\x1f]*$")
    password: Token | None = None
    connections: int = Field(8, ge=1, le=MAX_CONNECTIONS, description="For each worker process.")
    dkim_selector: DnsName | None = None
    dkim_domain: DnsName | None = Field(None, description="Default: the sender's domain.")
    dkim_private_key: SecretStr | None = Field(None, description="An RSA key in PEM form.")

    @field_validator("dkim_private_key")
    @classmethod
    def _is_rsa(cls, key: SecretStr | None) -> SecretStr | None:
        if key is not None:
            rsa_key(key.get_secret_value())
        return key

    @model_validator(mode="after")
    def _pairs_are_whole(self) -> Self:
        if bool(self.username) != bool(self.password):
            raise ValueError("Give both username and password, or neither.")
        if bool(self.dkim_selector) != bool(self.dkim_private_key):
            raise ValueError("Give both dkim_selector and dkim_private_key, or neither.")
        return self


class Smtp(EmailProvider[SmtpConfig]):
    title = "SMTP"
    config_class = SmtpConfig

    def __init__(self, config: SmtpConfig, account: AccountInfo) -> None:
        super().__init__(config, account)
        self._idle = IdleConnections[Connection](IDLE_SECONDS)
        self._dkim = None
        if config.dkim_selector and config.dkim_private_key:
            key = rsa_key(config.dkim_private_key.get_secret_value())
            domain = config.dkim_domain or config.sender.domain
            self._dkim = DkimSigner(domain, config.dkim_selector, key)
        if config.password:  # As AUTH sends it, since a server may quote the line that it refuses.
            password = config.password.get_secret_value()
            for login in (password, f"\0{config.username}\0{password}"):
                self.scrubber.add(b64encode(login.encode()).decode())

    @property
    def pool_size(self) -> int:
        return self.config.connections

    async def send(self, part: Part) -> Outcome:
        mail: Mail = part.payload
        # Built only now, so that no more large mails are in memory than there are connections.
        slow = self._dkim or mail.files
        data = await asyncio.to_thread(self._build, mail) if slow else self._build(mail)
        transaction = await self._transact_on_idle(mail, data)
        if transaction is None:
            transaction = await self._transact(await self._connect(), mail, data)
        return _outcome(transaction, mail)

    async def close(self) -> None:
        self._idle.close()

    def _build(self, mail: Mail) -> bytes:
        data = mime.to_bytes(mail)
        return self._dkim.sign(data) if self._dkim else data

    async def _transact_on_idle(self, mail: Mail, data: bytes) -> Transaction | None:
        """None when there is no idle connection, or the server has had enough of it."""
        if connection := self._idle.take():
            try:
                transaction = await self._transact(connection, mail, data)
            except NotSent:
                return None
            if transaction.stage != "sender" or transaction.reply.code >= 500:
                return transaction
        return None

    async def _transact(self, connection: Connection, mail: Mail, data: bytes) -> Transaction:
        utf8 = mail.needs_utf8
        if utf8 and "smtputf8" not in connection.extensions:
            self._idle.keep(connection)
            raise Halt(Rejected("The server takes no addresses outside ASCII (no SMTPUTF8)."))
        try:
            transaction = await connection.transact(
                mail.sender.address, mail.recipients, data, utf8=utf8
            )
        except BaseException:
            connection.abort()
            raise
        if transaction.stage == "sender" or transaction.reply.code == 421:
            connection.close()
        else:
            self._idle.keep(connection)
        return transaction

    async def _connect(self) -> Connection:
        config = self.config
        sock = await guard.connect(config.host, config.port or DEFAULT_PORTS[config.security])
        smtp = aiosmtplib.SMTP(
            sock=sock,
            hostname=config.host,
            local_hostname=config.sender.domain,
            use_tls=config.security == "tls",
            start_tls=config.security == "starttls",
            tls_context=guard.tls_context(),
            username=config.username or None,
            password=config.password.get_secret_value() if config.password else None,
            timeout=None,  # The attempt has its own.
        )
        try:
            await smtp.connect()
            if smtp.is_ehlo_or_helo_needed:
                await _greet(smtp)
        except BaseException as error:
            smtp.close()
            if isinstance(error, aiosmtplib.SMTPException | OSError):
                raise Halt(_handshake_failure(error)) from None
            raise
        return Connection(smtp)


async def _greet(smtp: aiosmtplib.SMTP) -> None:
    try:
        await smtp.ehlo()
    except aiosmtplib.SMTPHeloError:
        await smtp.helo()


def _handshake_failure(error: Exception) -> AccountFault | RetryLater:
    if isinstance(error, aiosmtplib.SMTPResponseException):
        text = f"{error.code} {error.message}"
        return AccountFault(text) if error.code >= 500 else RetryLater(text)
    if isinstance(error, ssl.SSLError) or isinstance(error.__cause__, ssl.SSLError):
        return AccountFault(f"TLS failed: {error}")
    # What is left besides a lost connection is a server that lacks STARTTLS or AUTH.
    return RetryLater(str(error)) if isinstance(error, OSError) else AccountFault(str(error))


def _outcome(transaction: Transaction, mail: Mail) -> Outcome:
    stage, code = transaction.stage, transaction.reply.code
    if code == 250 and stage == "message":
        refused = transaction.refused_copies
        note = f"The server refused {refused} of the cc and bcc addresses." if refused else ""
        return Accepted(mail.message_id, degraded_reason=note)

    text = transaction.reply.text
    if code < 400 and stage == "message":
        return Unknown(f"Unexpected answer: {text}")
    if code < 500:
        own = stage == "recipient" and code != 421
        return RetryLater(text, concerns=Concern.ADDRESS if own else Concern.ACCOUNT)
    if _ACCOUNT_REFUSED.search(text) or (stage == "sender" and code != 552):
        return AccountFault(text)
    if stage == "recipient" and _PERHAPS_THE_ACCOUNT.search(text):
        return RetryLater(text)  # If it is the account, a run of these opens its circuit.
    if stage == "recipient" and _NO_SUCH_MAILBOX.search(text):
        return AddressDead(text)
    return Rejected(text)
