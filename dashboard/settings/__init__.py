"""Django's settings. Everything that differs between installations is a STALEWORK_* variable."""

from pathlib import Path

import django_stubs_ext
from csp.constants import NONE, SELF

from dashboard.settings import environment
from dashboard.settings.api import *  # noqa: F403
from dashboard.settings.environment import count, variable
from dashboard.settings.logs import *  # noqa: F403
from dashboard.settings.sign_in import *  # noqa: F403
from dashboard.settings.workers import *  # noqa: F403

django_stubs_ext.monkeypatch()

_package = Path(__file__).resolve().parents[1]
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent
_home = environment.home()
_base_url = environment.base_url(_home)
_https = _base_url.scheme == "https"

STALEWORK_HOME = _home
STALEWORK_BASE_URL = f"{_base_url.scheme}://{_base_url.netloc}"
STALEWORK_EMAIL_CONFIGURED = bool(variable("EMAIL_URL"))
STALEWORK_EMAIL_INTERVAL = count("EMAIL_INTERVAL", 60, may_be_zero=True)
STALEWORK_PROBE_COMMAND = variable("PROBE_COMMAND")
STALEWORK_PING_COMMAND = variable("PING_COMMAND")
STALEWORK_CONSULTANT = variable("CONSULTANT", "person")
STALEWORK_MODEL = variable("MODEL")
STALEWORK_CONSULT_TIMEOUT = variable("CONSULT_TIMEOUT", "3m")

DEBUG = False
SECRET_KEY = environment.secret_key(STALEWORK_HOME)
ALLOWED_HOSTS = [
    _base_url.netloc.removesuffix(f":{_base_url.port}"),
    *variable("ALLOWED_HOSTS").replace(",", " ").split(),
    "localhost",
    "127.0.0.1",
    "[::1]",
]
ROOT_URLCONF = "dashboard.urls"
WSGI_APPLICATION = "dashboard.wsgi.application"

INSTALLED_APPS = [
    "stalework",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "csp",
    "django_filters",
    "django_htmx",
    "django_q",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "dashboard",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "dashboard.submissions.once.forms_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "dashboard.middleware.in_place_answers",
    "dashboard.submissions.expiry.back_to_the_form",
    "dashboard.middleware.own_time_zone",
    "axes.middleware.AxesMiddleware",
]

_loaders = [f"django.template.loaders.{name}.Loader" for name in ("filesystem", "app_directories")]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "OPTIONS": {
            "loaders": [("dashboard.excerpts.Loader", _loaders)],
            "builtins": ["dashboard.submissions.tag"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "dashboard.frame.frame",
            ],
        },
    }
]
FORM_RENDERER = "dashboard.form_renderer.FormRenderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

DATABASES = {"default": environment.database(STALEWORK_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

# People

AUTH_USER_MODEL = "stalework.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "/login/"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "/login/"

# Safe defaults

CSRF_TRUSTED_ORIGINS = [STALEWORK_BASE_URL]
CSRF_FAILURE_VIEW = "dashboard.submissions.expiry.csrf_failure"
CSRF_COOKIE_NAME = "stalework_csrf"
SESSION_COOKIE_NAME = "stalework_session"
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
SECURE_HSTS_SECONDS = 31_536_000 if _https else 0
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

# Email

_email = environment.email()
EMAIL_HOST = _email.get("EMAIL_HOST", "")
EMAIL_PORT = _email.get("EMAIL_PORT", 25)
EMAIL_HOST_USER = _email.get("EMAIL_HOST_USER", "")
EMAIL_HOST_PASSWORD = _email.get("EMAIL_HOST_PASSWORD", "")
EMAIL_USE_TLS = _email.get("EMAIL_USE_TLS", False)
EMAIL_USE_SSL = _email.get("EMAIL_USE_SSL", False)
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = variable("EMAIL_FROM", "Stalework <stalework@localhost>")
