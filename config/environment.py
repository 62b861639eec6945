"""Every setting of an installation. The launcher reads this too, so it loads no Django."""

import os
import re
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qs, urlsplit

from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    PositiveFloat,
    ValidationError,
    ValidationInfo,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

DEFAULT_HOME = ".notify"
GENERATED_FILE = "generated.env"

T = TypeVar("T")


class WrongSetting(Exception):
    """A setting that Notify cannot start with. The message names it."""


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


def _check_resolver(value: str) -> str:
    if value not in ("", "off"):
        try:
            parts = urlsplit(f"//{value}")
            ip_address(parts.hostname or "")
            is_valid = parts.port != 0 and parts.netloc == value
        except ValueError:
            is_valid = False
        if not is_valid:
            raise ValueError("must be off, or an IP address such as 10.0.0.2 or [::1]:5353")
    return value


def _url_with(*schemes: str) -> AfterValidator:
    def check(value: str) -> str:
        if value and value.partition("://")[0] not in schemes:
            raise ValueError(f"must be a URL that starts with {schemes[0]}://")
        return value

    return AfterValidator(check)


def _verifying_tls(url: str) -> str:
    """Celery accepts any certificate for `rediss://`, unless the URL asks it to verify."""
    query = url.partition("?")[2]
    if not url.startswith("rediss://") or "ssl_cert_reqs" in parse_qs(query):
        return url
    return f"{url.rstrip('?')}{'&' if query else '?'}ssl_cert_reqs=required"


def _host_name(value: str) -> str:
    if not re.fullmatch(r"\*|(\*?\.)?[A-Za-z0-9][A-Za-z0-9.-]*", value):
        raise ValueError(f"{value!r} must be a host's name, with no scheme or port")
    return value if value == "*" else value.removeprefix("*")


HostName = Annotated[str, AfterValidator(_host_name)]


def _needs_extra(extra: str, module: str) -> AfterValidator:
    def check(value: str) -> str:
        if value and not find_spec(module):
            raise ValueError(f"needs Notify's `{extra}` extra: pip install '.[{extra}]'")
        return value

    return AfterValidator(check)


def _check_issuer(url: str) -> str:
    host = urlsplit(url).hostname or ""
    is_loopback = re.fullmatch(r"localhost|::1|127(\.\d+){3}", host)
    if url and not (host and url.startswith("https://")) and not is_loopback:
        raise ValueError("must start with https://, unless the provider is on this machine")
    return url


def _check_grant(grant: str) -> str:
    if not re.fullmatch(r"operator|[^:\s]+:(viewer|editor|manager)", grant):
        raise ValueError(f"{grant!r} must be operator, or APP:viewer, APP:editor or APP:manager")
    return grant


def _needed_by_issuer(value: T, info: ValidationInfo) -> T:
    if info.data.get("oidc_issuer") and not value:
        raise ValueError("must be set together with NOTIFY_OIDC_ISSUER")
    return value


Grant = Annotated[str, AfterValidator(_check_grant)]
CommaList = Annotated[list[T], NoDecode, BeforeValidator(_split_commas)]
HttpUrl = Annotated[str, _url_with("https", "http"), AfterValidator(lambda url: url.rstrip("/"))]


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NOTIFY_", env_ignore_empty=True, extra="ignore")

    # Where data and servers are
    home: Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())] = Path(
        DEFAULT_HOME
    )
    database_url: Annotated[str, _url_with("postgresql", "postgres")] = Field("", repr=False)
    database_pool_size: int = Field(33, ge=2)
    redis_url: Annotated[str, _url_with("redis", "rediss"), AfterValidator(_verifying_tls)] = Field(
        "", repr=False
    )
    public_url: HttpUrl = "http://127.0.0.1:8000"
    flower_url: HttpUrl = ""
    archive_storage: dict[Literal["BACKEND", "OPTIONS"], Any] = Field({}, repr=False)

    # Safety
    secret_key: str = Field("", repr=False)
    old_secret_keys: CommaList[str] = Field([], repr=False)
    allowed_hosts: CommaList[HostName] = []
    trusted_proxies: CommaList[IPv4Network | IPv6Network] = []
    hsts_seconds: int = Field(365 * 86_400, ge=0)
    key_requests_per_minute: int = Field(600_000, ge=0)
    recipient_requests_per_minute: int = Field(6000, ge=0)
    allowed_networks: CommaList[IPv4Network | IPv6Network] = []
    unguarded_providers: CommaList[str] = []
    delivery: Literal["live", "capture"] = "live"
    deliver_only_to: CommaList[str] = []
    debug: bool = False

    # Signing in to the console
    require_totp: bool = False
    oidc_issuer: Annotated[str, _url_with("https", "http"), AfterValidator(_check_issuer)] = ""
    oidc_client_id: Annotated[str, AfterValidator(_needed_by_issuer)] = ""
    oidc_client_secret: str = Field("", repr=False)
    oidc_roles: Annotated[
        dict[str, Annotated[list[Grant], BeforeValidator(_split_commas)]],
        AfterValidator(_needed_by_issuer),
    ] = {}
    oidc_groups_claim: str = "groups"
    oidc_scopes: CommaList[str] = []
    oidc_name: str = ""
    oidc_keep_passwords: bool = False
    oidc_has_second_factor: bool = False

    # Web server
    web_processes: int = Field(1, ge=1)
    web_threads: int = Field(8, ge=1)

    # The search cluster
    search_url: Annotated[HttpUrl, _needs_extra("search", "opensearchpy")] = Field("", repr=False)
    search_index: str = Field("notify", pattern=r"^[a-z0-9][a-z0-9_-]{0,99}$")
    search_ca: FilePath | None = None

    # gRPC
    grpc_port: int | None = Field(None, ge=1, le=65535)
    grpc_threads: int = Field(8, ge=1)
    grpc_tls_certificate: Path | None = None
    grpc_tls_key: Path | None = None
    grpc_tls_client_ca: Path | None = None

    # Workers
    delivery_slots: int = Field(4096, ge=2, le=10_000)
    stall_limit_seconds: PositiveFloat = 60
    loop_time_limit_seconds: PositiveFloat = 10
    broker_connect_timeout_seconds: PositiveFloat = 10
    shutdown_grace_seconds: PositiveFloat = 30
    broadcast_batch_size: int = Field(10_000, ge=1, le=50_000)
    broadcast_interval_seconds: PositiveFloat = 1

    # The channel event ledger. Zero or less in either turns its sweep off.
    channel_event_retention_hours: float = Field(720, le=1_000_000, allow_inf_nan=False)
    channel_event_sweep_seconds: int = 3600

    # Kafka
    kafka_brokers: CommaList[str] = []
    kafka_options: dict[str, str | bool | int | float] = Field({}, repr=False)
    kafka_max_lag: int = Field(10_000, ge=0)
    kafka_group_prefix: str = "notify."
    kafka_topic_prefix: str = Field("", pattern=r"^([A-Za-z0-9._-]|\{app\})*$", max_length=100)

    # Observability
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    sentry_dsn: str = Field("", repr=False)
    metrics_token: str = Field("", repr=False)
    metrics_networks: CommaList[IPv4Network | IPv6Network] = []
    otlp_url: HttpUrl = Field(
        default_factory=lambda: os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT", ""), repr=False
    )
    trace_sample_rate: float = Field(0.1, ge=0, le=1)
    alert_to: CommaList[str] = Field([], max_length=20)
    alert_app: str = "default"
    alert_dead_letters: int = Field(100, ge=1)
    pause_bounce_rate: float = Field(0.05, gt=0, le=1)
    pause_complaint_rate: float = Field(0.003, gt=0, le=1)
    pause_min_sample: int = Field(200, ge=1)
    dns_resolver: Annotated[str, AfterValidator(_check_resolver)] = ""

    @property
    def allows_passwords(self) -> bool:
        return not self.oidc_issuer or self.oidc_keep_passwords


def load_environment() -> Environment:
    """Read the variables, then `.env`, then what the first start generated in the home."""
    home = os.environ.get("NOTIFY_HOME") or dotenv_values(".env").get("NOTIFY_HOME") or DEFAULT_HOME
    try:
        return Environment(_env_file=(Path(home).expanduser() / GENERATED_FILE, ".env"))
    except ValidationError as error:
        problems: dict[str, str] = {}
        for each in error.errors():
            name = f"NOTIFY_{str(each['loc'][0]).upper()}"
            problems.setdefault(name, f"{name}: {each['msg'].removeprefix('Value error, ')}")
        raise WrongSetting("\n".join(problems.values())) from None
    except SettingsError as error:
        raise WrongSetting(str(error)) from None
