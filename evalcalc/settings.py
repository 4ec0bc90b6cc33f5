"""Everything follows from a few environment variables: see docs/deployment.md."""

from datetime import timedelta
from pathlib import Path

import django_stubs_ext
from django.utils.csp import CSP

from calculator.readers import limits
from evalcalc import environment

django_stubs_ext.monkeypatch()
environment.load_env_file()

PACKAGE_DIR = Path(__file__).resolve().parent
DATA_DIR = environment.get_data_directory()
ORIGIN, HOST = environment.parse_origin_and_host()
HTTPS = ORIGIN.startswith("https:")
PROXIES = environment.parse_proxy_networks(default="127.0.0.1 ::1" if HTTPS else "")

DEBUG = False
SECRET_KEY = environment.get_or_create_secret_key(DATA_DIR)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *([HOST] if HOST else [])]
CSRF_TRUSTED_ORIGINS = [ORIGIN] if ORIGIN else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_SSL_HOST = ORIGIN.removeprefix("https://") if HTTPS else None
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
# Short, because HSTS covers every port of a host that other services may share.
SECURE_HSTS_SECONDS = 3600 if HTTPS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
# Hides run links from other sites. With no-referrer, our own posts would send Origin: null.
SECURE_REFERRER_POLICY = "same-origin"
# Browsers ignore this header over plain HTTP, and log an error for it in the console.
SECURE_CROSS_ORIGIN_OPENER_POLICY = "same-origin" if HTTPS else None
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}
# Cookies ignore ports, so Django's usual names would clash with another app's on this host.
SESSION_COOKIE_NAME = "evalcalc_session"
CSRF_COOKIE_NAME = "evalcalc_csrf"
CSRF_FAILURE_VIEW = "evalcalc.errors.show_csrf_failure"

INSTALLED_APPS = [
    "evalcalc",  # for its management commands
    "calculator",
    "pricing",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "axes",
]
MIDDLEWARE = [
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django_htmx.middleware.HtmxMiddleware",  # before any that may refuse a request
    "evalcalc.middleware.limit_request_size",  # before any that may parse the query
    "evalcalc.middleware.trust_proxy_headers",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "evalcalc.middleware.SelectiveGZipMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "evalcalc.urls"
WSGI_APPLICATION = "evalcalc.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel holds the templates inside the package, and a checkout beside it.
        "DIRS": [
            next(filter(Path.is_dir, [PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates"]))
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "calculator.templatetags.figures",
                "calculator.templatetags.components",
                "calculator.templatetags.exports",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

DATABASES = {"default": environment.build_database_settings(DATA_DIR)}
TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
STATIC_ROOT = DATA_DIR / "static"
STORAGES = {
    "staticfiles": {"BACKEND": "whitenoise.storage.CompressedManifestStaticFilesStorage"},
}

# Only /runs/ takes files, and it sets a handler of its own.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = limits.MAX_FILE_COUNT
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5_000
SOCKET_TIMEOUT_SECONDS = 60
MAX_QUERY_BYTES = 64 * 1024
MAX_BODY_BYTES = limits.MAX_UNPACKED_BYTES + limits.MAX_FILE_COUNT * 1024  # with part headers

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{check}Validator"}
    for check in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
# By user name and address: by address alone, a proxy would lock out every admin.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_CALLABLE = "evalcalc.errors.show_lockout"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "redacting": {
            "class": "evalcalc.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {
        "stdout": {
            "class": "logging.StreamHandler",
            "stream": "ext://sys.stdout",
            "formatter": "redacting",
        }
    },
    "root": {"handlers": ["stdout"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # its warnings are one line for each 4xx response
        "gunicorn.error": {"handlers": [], "level": "INFO", "propagate": True},
        "gunicorn.access": {"level": "WARNING"},
    },
}
