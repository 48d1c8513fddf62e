"""Settings for how pages are drawn."""

PAGE_MIDDLEWARE = ["dashboard.middleware.in_place_answers", "dashboard.middleware.own_time_zone"]
PAGE_CONTEXT = ["dashboard.frame.frame"]
FORM_RENDERER = "dashboard.form_renderer.FormRenderer"
