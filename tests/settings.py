"""The real settings, in a throwaway data directory."""

import os
from tempfile import TemporaryDirectory

_data_dir = TemporaryDirectory(prefix="evalcalc-tests-")
os.environ["EVALCALC_DATA_DIR"] = _data_dir.name
os.environ.pop("EVALCALC_URL", None)
os.environ.pop("EVALCALC_ENV_FILE", None)

from evalcalc.settings import *  # noqa: E402, F403

# Hashed files are collected by `evalcalc serve`, and tested through it.
STORAGES = {"staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}}
STATIC_ROOT = None  # type: ignore[assignment]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
