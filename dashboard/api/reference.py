"""The OpenAPI schema, the page that shows it, and the answer to an address that it lacks."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from drf_spectacular.renderers import OpenApiJsonRenderer2
from drf_spectacular.views import SpectacularAPIView

schema = SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer2])


@login_not_required
@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    return HttpResponse(render_to_string("api/docs.html"))


@login_not_required
@csrf_exempt
def unknown(request: HttpRequest) -> JsonResponse:
    """Also stands in for Django's redirect to the closing slash, which would drop a body."""
    detail = f"There is no such route. Routes end in a slash; {reverse('api-docs')} lists them."
    return JsonResponse({"detail": detail}, status=404)
