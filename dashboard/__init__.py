"""The site: settings, pages and the API."""
