"""The least that Django and DRF can do, to compare the real views with."""

from django.http import HttpRequest, HttpResponse
from django.urls import include, path
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from stalework.models import Agent
from stalework.services.people.tokens import find_token


def signed_in(request: HttpRequest) -> HttpResponse:
    return HttpResponse(status=204)


class OneWrite(APIView):
    """Checks a token and writes one row."""

    authentication_classes = permission_classes = throttle_classes = ()

    def post(self, request: Request) -> Response:
        token = find_token(request.headers["Authorization"].removeprefix("Bearer "))
        if token is None:
            return Response(status=401)
        agent = Agent.objects.filter(project_id=token.project_id, name=request.data["agent"])
        agent.update(heartbeat_at=timezone.now())
        return Response({"messages": []})


urlpatterns = [
    path("bare/signed-in/", signed_in),
    path("bare/write/", OneWrite.as_view()),
    path("", include("dashboard.urls")),
]
