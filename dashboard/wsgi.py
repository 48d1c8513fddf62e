"""The site as a WSGI application."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dashboard.settings")
_handler = get_wsgi_application()

from dashboard.listening import as_site  # noqa: E402 - it needs Django set up

application = as_site(_handler)
