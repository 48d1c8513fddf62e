"""Settings of the REST API."""

from dashboard.settings.environment import count

MEGABYTE = 1024 * 1024


STALEWORK_REQUESTS_PER_MINUTE = count("REQUESTS_PER_MINUTE", 20_000)
STALEWORK_MAX_BODY_MB = count("MAX_BODY_MB", 10)
STALEWORK_MAX_SNAPSHOT_MB = count("MAX_SNAPSHOT_MB", 512)

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["dashboard.api.access.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["dashboard.api.access.HasRole"],
    "DEFAULT_THROTTLE_CLASSES": ["dashboard.api.rate.TokenRate"],
    "DEFAULT_PARSER_CLASSES": ["dashboard.api.bodies.StorableJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "dashboard.api.bodies.AlwaysJSON",
    "DEFAULT_PAGINATION_CLASS": "dashboard.api.paging.Paging",
    "DEFAULT_SCHEMA_CLASS": "dashboard.api.schema.Operation",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "dashboard.api.errors.explain",
    "UNAUTHENTICATED_USER": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Stalework",
    "VERSION": "1",
    "DESCRIPTION": (
        "Send `Authorization: Bearer TOKEN`. A token belongs to one project and has a role: "
        "a `viewer` reads, an `agent` also reports, and a `reviewer` also decides."
    ),
    "SCHEMA_PATH_PREFIX": r"/api/v1/projects/\{slug\}",
    "SERVE_AUTHENTICATION": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    # Choices stay inline: many are called `state`, and shared components need distinct names.
    "POSTPROCESSING_HOOKS": [
        "dashboard.api.schema.add_sync_components",
        "dashboard.api.schema.add_machine_components",
    ],
    "OAS_VERSION": "3.1.0",
}
