"""The admin site. It is Stalework's own, so the admins that libraries register stay off it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.admin import AdminSite
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.decorators import method_decorator


class StaleworkAdminSite(AdminSite):
    site_header = site_title = "Stalework admin"
    index_title = "Records"

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one sign-in page, with one throttle."""
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        """Refuse a member who administers nothing, since signing in again would not help."""
        guarded = super().admin_view(view, cacheable)

        @wraps(guarded)
        def for_admins(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            if request.user.is_authenticated and not self.has_permission(request):
                raise PermissionDenied("The admin is open to the admins of a project.")
            return guarded(request, *args, **kwargs)

        return for_admins


site = StaleworkAdminSite()
site.disable_action("delete_selected")
