"""Django's settings. All that an operator can change comes from `config.environment`."""

import sys
from urllib.parse import urlsplit

from django.conf import global_settings
from psycopg.conninfo import conninfo_to_dict

import config.celery  # noqa: F401  Every process that loads Django may wake a worker.
from config.environment import Environment, load_environment
from config.launcher.home import Home
from config.launcher.roles import PACKAGES
from config.launcher.servers import database_is_private

NOTIFY: Environment = load_environment()

SECRET_KEY = NOTIFY.secret_key
SECRET_KEY_FALLBACKS = NOTIFY.old_secret_keys
DEBUG = NOTIFY.debug
ALLOWED_HOSTS = ["*"]  # `config.web.origin` checks the host, by a rule that this list cannot hold.

_public = urlsplit(NOTIFY.public_url)
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
CSRF_FAILURE_VIEW = "notify.console.error_pages.refused_form"
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _public.netloc
    # Programs call these from inside the network, and a redirect would turn a POST into a GET.
    SECURE_REDIRECT_EXEMPT = [r"^(api/v1/|hooks/|healthz$|readyz$|metrics$)"]
    SECURE_HSTS_SECONDS = NOTIFY.hsts_seconds
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "notify.console",  # First, so that its templates and translations win.
    "unfold.apps.BasicAppConfig",
    "unfold.contrib.filters",
    "unfold.contrib.forms",
    "notify.console.apps.ConsoleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.staticfiles",
    "django_celery_beat",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    # Notify's own, from the ground floor up.
    "core",
    "channels",
    "channels.ledger",
    "outbox",
    "inbox",
    "inbox.cluster",
    "notify.assets",
    "notify.branding",
    "notify.tenants",
    "notify.accounts",
    "notify.preferences",
    "notify.recipients",
    "notify.templates",
    "notify.pipeline",
    "notify.workflows",
    "notify.sending",
    "notify.broadcasts",
    "notify.events",
    "notify.segments",
    "notify.engagement",
    "notify.signups",
    "notify.bounces",
    "notify.campaigns",
    "notify.imports",
    "notify.privacy",
    "notify.signin",
    "notify.manifests",
    "notify.rpc",
    "notify.monitoring",
    "notify.retention",
    "notify.backups",
]

MIDDLEWARE = [
    "core.api.middleware.RequestMiddleware",
    "notify.monitoring.middleware.MeasureRequests",
    "config.web.origin.OriginMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "config.web.content_policy.ContentPolicyMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "config.web.middleware.PageSessions",
    "config.web.middleware.PageLanguage",
    "notify.console.time_zones.TimeZoneMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "config.web.middleware.PageLogins",
    "config.web.middleware.PageMessages",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "config.web.middleware.OperatorMiddleware",
]

ROOT_URLCONF = "config.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

_database = conninfo_to_dict(NOTIFY.database_url)
DATABASES = {
    "default": {
        "ENGINE": "config.database",
        "NAME": _database.pop("dbname", "notify"),
        "USER": _database.pop("user", ""),
        "PASSWORD": _database.pop("password", ""),
        "HOST": _database.pop("host", ""),
        "PORT": _database.pop("port", ""),
        # PgBouncer in transaction mode cannot keep a cursor open between transactions.
        "DISABLE_SERVER_SIDE_CURSORS": True,
        "OPTIONS": {
            "connect_timeout": 5,
            "application_name": "notify",
            # An operator's own database may be behind a PgBouncer, which loses prepared statements.
            "prepare_threshold": 0 if database_is_private(Home(NOTIFY.home)) else None,
            **_database,
            "pool": {
                "min_size": 1,
                "max_size": NOTIFY.database_pool_size,
                "timeout": 5,
                "max_idle": 60,
                # The pool's reconnect delay doubles until this passes. Keeping it short means
                # that work resumes within seconds of a long outage.
                "reconnect_timeout": 4,
            },
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
TIME_ZONE = "UTC"
FORMAT_MODULE_PATH = "notify.console.formats"
LANGUAGE_COOKIE_AGE = 365 * 86400
STATIC_URL = "/static/"
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

STORAGES = {
    **global_settings.STORAGES,
    "archive": NOTIFY.archive_storage
    or {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": NOTIFY.home / "archive", "file_permissions_mode": 0o600},
    },
}

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {
            "()": f"config.observability.logs.{'Text' if sys.stderr.isatty() else 'Json'}Formatter",
            "error_texts": DEBUG,
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # At lower levels, libraries log every tick, and what they send.
        **{package: {"level": NOTIFY.log_level.upper()} for package in PACKAGES},
        "django": {"handlers": [], "level": "WARNING"},
        # Below this it logs the path of each 4xx answer, and paths hold people's ids.
        "django.request": {"level": "ERROR"},
    },
}

# Views and the ASGI router cap each route's body themselves.
DATA_UPLOAD_MAX_MEMORY_SIZE = None

# Browsers call the recipient routes from the app's own pages. They carry no cookies.
CORS_URLS_REGEX = r"^/api/v1/(messages|preferences|addresses|im|users)(/|$)"
CORS_ALLOW_ALL_ORIGINS = True
CORS_ALLOW_HEADERS = [
    "authorization",
    "content-type",
    "if-none-match",
    "last-event-id",
    "x-recipient",
    "x-request-id",
    "x-tenant",
]
CORS_EXPOSE_HEADERS = ["etag", "retry-after", "x-request-id"]

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "core.api.openapi.OperationSchema"}

SPECTACULAR_SETTINGS = {
    "TITLE": "Notify",
    "DESCRIPTION": "One call puts a message in a person's inbox and delivers it on their channels.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "POSTPROCESSING_HOOKS": ["core.api.openapi.add_components"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

UNFOLD = {
    "SITE_TITLE": "Notify",
    "SITE_HEADER": "Notify",
    "SITE_URL": None,
    "SITE_SYMBOL": "notifications",
    "SITE_FAVICONS": [{"rel": "icon", "href": f"{STATIC_URL}console/icon.svg"}],
    "STYLES": [f"{STATIC_URL}console/theme.css", f"{STATIC_URL}console/pages.css"],
    "SHOW_HISTORY": False,  # The audit log has it.
    "SHOW_LANGUAGES": True,
    "LANGUAGES": {"action": "/admin/language/"},
}
