"""Goals, and a loopback server that stands where a model's would."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.utils import timezone

from stalework.services.consultations import due_consultations, run_consultation
from stalework.services.goals.reports import record_attempt
from stalework.services.patrol import patrol

HANG, DRIP = object(), object()


def reply(confidence="High", approach="Page every query in the repository layer"):
    return (
        "#### Diagnosis\n**Our 5-WHYS Assessment**: Disagree\n"
        "**Actual Root Cause**: Callers build their own queries\n"
        f"#### Recommended Approach\n**Strategy**: {approach}\n"
        "#### Implementation Guidance\n**Step 1**: Add a pager\n**Step 2**: Move the callers\n"
        "#### Design Pattern Recommendation\n**Pattern**: Repository\n"
        f"#### Confidence Level\n{confidence} - seen before\n"
    )


def completion(text, finish_reason="stop"):
    message = {"role": "assistant", "content": text}
    return {
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": message}],
        "usage": {"prompt_tokens": 700, "completion_tokens": 120},
    }


class ModelServer(ThreadingHTTPServer):
    """It gives `answers` in turn and repeats the last: a reply, (status, body), HANG or DRIP."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers = [reply()]
        self.requests = []
        self.called, self.closing = threading.Event(), threading.Event()
        self.hung_up = threading.Event()

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request | {"path": self.path})
        answer = server.answers.pop(0) if len(server.answers) > 1 else server.answers[0]
        server.called.set()
        if answer is HANG:
            server.closing.wait()
            return
        if answer is DRIP:
            self._drip()
            return
        status, body = (200, completion(answer)) if isinstance(answer, str) else answer
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body)

    def _drip(self):
        """Blank lines for ever, as gateways send them to keep a connection open."""
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        try:
            while not self.server.closing.wait(0.05):
                self.wfile.write(b"\n")
        except ConnectionError:
            self.server.hung_up.set()

    def log_message(self, *args):
        pass


@contextmanager
def model_server(monkeypatch, settings=None):
    """With `settings`, Stalework is set to consult it."""
    with ModelServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "the-test-key")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        if settings:
            settings.STALEWORK_CONSULTANT, settings.STALEWORK_MODEL = "openai", "tiny"
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def attempt(project, value=9, result="partial", *, key="G1", target=0, **fields):
    facts = {"target": target, "summary": "Remove unbounded queries"} | fields.pop("facts", {})
    return record_attempt(
        project, key=key, result=result, value=value, facts=facts, by="loop", now=timezone.now(),
        **fields,
    )[0]  # fmt: skip


def progress_file(values, *, result="partial", target=None, **keys):
    iterations = [{"number": n, "result": result, "value": v} for n, v in enumerate(values, 1)]
    measurement = {"targetValue": target}
    return {"goalId": "lint", "iterations": iterations, "currentMeasurement": measurement} | keys


def stuck_goal(project, **fields):
    return [attempt(project, value, **fields) for value in (31, 9, 9, 9)][-1]


def work(project):
    """What the workers do: a patrol, and then the consultations that it asked for."""
    project.refresh_from_db()
    patrol(project, now=timezone.now())
    for pk in due_consultations(timezone.now()):
        run_consultation(pk)


def configure(project, **goals):
    project.settings = {f"goals.{name}": value for name, value in goals.items()}
    project.save(update_fields=["settings"])
