"""What goes to standard error."""

import logging
import re


def _explain_refused_host(record: logging.LogRecord) -> bool:
    """One line that names Stalework's variables, in place of Django's setting and a traceback."""
    refusal = re.sub(r" You may need to add .*", "", record.getMessage())
    record.msg = f"{refusal} Check STALEWORK_BASE_URL, or add the name to STALEWORK_ALLOWED_HOSTS."
    record.args, record.exc_info = (), None
    return True


LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "axes": {"level": "ERROR"},
        "django.request": {"level": "ERROR"},
        "django.security.DisallowedHost": {"filters": [_explain_refused_host]},
    },
}
