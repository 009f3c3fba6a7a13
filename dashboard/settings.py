"""Django's settings, read from the environment. docs/settings.md lists the variables."""

import secrets
from datetime import timedelta
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

from dashboard.config import load_config

env = environ.Env()
env.prefix = "KINDSIGHT_"

PACKAGE = Path(__file__).resolve().parent
# The wheel holds templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
DATA_DIR = Path(env.str("DATA_DIR", "") or user_data_path("kindsight")).expanduser()

try:
    CONFIG = load_config(env.str("CONFIG", ""))
except ValueError as error:
    raise ImproperlyConfigured(error) from None
PROFILES = CONFIG.profiles
REDACTION = CONFIG.redaction
EXCLUDED_KINDS = CONFIG.exclude
REDACTION_KEY = env.str("REDACTION_KEY", "")
STUCK_AFTER = timedelta(minutes=env.float("STUCK_MINUTES", 15))

KUBECONFIG = env.str("KUBECONFIG", "")
IN_CLUSTER = env.bool("IN_CLUSTER", False)
CONTEXTS = env.list("CONTEXT", default=[])
ALL_CONTEXTS = env.bool("ALL_CONTEXTS", False)
NO_CLUSTER = env.bool("NO_CLUSTER", False)
NAMESPACES = env.list("NAMESPACE", default=[])
BROKER_URL = env.str("BROKER_URL", "")
RELIST_EVERY = timedelta(minutes=env.float("RELIST_MINUTES", 60))

KEEP_MILESTONES = timedelta(days=env.float("KEEP_DAYS", 400))
KEEP_OTHER_REVISIONS = timedelta(days=env.float("KEEP_MINOR_DAYS", 30))
KEEP_OTHER_REVISIONS_COUNT = env.int("KEEP_MINOR_REVISIONS", 200)

SECRET_KEY = env.str("SECRET_KEY", "") or secrets.token_urlsafe(48)
ADMIN_TOKEN = env.str("ADMIN_TOKEN", "")
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db("DATABASE_URL")}
else:
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    DATABASES = {
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "kindsight.sqlite3"}
    }
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    DATABASES["default"]["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.staticfiles",
    "django_htmx",
    "resources",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "dashboard.urls"
APPEND_SLASH = False
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "context_processors": ["django.template.context_processors.request"],
            "builtins": ["dashboard.pages.tags", "django.templatetags.static"],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
# Served from where they are installed, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"
