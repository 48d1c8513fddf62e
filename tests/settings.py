"""The real settings, in a throwaway home and clear of the developer's own variables.

Set STALEWORK_TEST_DATABASE_URL to run the suite on PostgreSQL.
"""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith("STALEWORK_") and not name.startswith("STALEWORK_TEST_"):
        del os.environ[name]
os.environ["STALEWORK_HOME"] = tempfile.mkdtemp(prefix="stalework-tests-")
atexit.register(shutil.rmtree, os.environ["STALEWORK_HOME"], ignore_errors=True)
if url := os.environ.get("STALEWORK_TEST_DATABASE_URL"):
    os.environ["STALEWORK_DATABASE_URL"] = url

from dashboard.settings import *  # noqa: E402, F403
from dashboard.settings import DATABASES, STALEWORK_HOME  # noqa: E402

# Processes that tests start choose their own database.
os.environ.pop("STALEWORK_DATABASE_URL", None)
if not url:
    DATABASES["default"]["TEST"] = {"NAME": str(STALEWORK_HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

# Otherwise every test's client lists all the static files.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
STALEWORK_EMAIL_CONFIGURED = True
# Gathering would hide an email that should not have been sent. Its own tests switch it on.
STALEWORK_EMAIL_INTERVAL = 0
