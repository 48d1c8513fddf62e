"""Any server that speaks OpenAI's chat completions."""

import os
from concurrent import futures
from functools import partial
from typing import Any

from anyio.from_thread import start_blocking_portal

from stalework.consult.consultants.base import Consultant, ConsultantError, Reply, token_count

RETRIES = 2
"""After a lost connection, a 429 or a 5xx. The SDK waits between them."""
_CUT_OFF = ("length", "content_filter")


class OpenAIServer(Consultant):
    name = "openai"

    def ask(self, prompt: str) -> Reply:
        if not self.model:
            raise ConsultantError("STALEWORK_MODEL is not set. Set it to the model's name.")
        completion = self._complete(prompt)
        try:
            choice = completion.choices[0]
            text = choice.message.content
        except (AttributeError, LookupError, TypeError):
            raise ConsultantError(_NOT_A_COMPLETION) from None
        text = text if isinstance(text, str) else ""
        is_cut_off = choice.finish_reason in _CUT_OFF
        if not text.strip() and not is_cut_off:
            raise ConsultantError("The model's reply was empty.")
        usage = getattr(completion, "usage", None)
        return Reply(
            text,
            self.model,
            token_count(getattr(usage, "prompt_tokens", None)),
            token_count(getattr(usage, "completion_tokens", None)),
            is_cut_off,
        )

    def _complete(self, prompt: str) -> Any:
        try:
            import openai  # Late, since it takes seconds and is an extra.
        except ImportError:
            raise ConsultantError(
                "The openai package is missing. Install Stalework with its llm extra."
            ) from None
        key = os.environ.get("OPENAI_API_KEY")
        if not key and not os.environ.get("OPENAI_BASE_URL"):
            raise ConsultantError("Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of yours.")
        # The SDK insists on a key, which a local server does not need. Its own timeout is for each
        # read, and so never ends a reply that drips.
        client = openai.AsyncOpenAI(api_key=key or "none", timeout=None, max_retries=RETRIES)
        request = partial(
            client.chat.completions.create,
            model=self.model,
            messages=[{"role": "user", "content": prompt}],
        )
        try:
            # Only an asynchronous request can be ended from outside, with its connection.
            with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
                call = portal.start_task_soon(request)
                self.wait(
                    lambda seconds: bool(futures.wait([call], seconds).done),
                    late="The model's server did not answer",
                )
                return call.result()
        except openai.APIConnectionError:
            problem = "could not be reached. Check OPENAI_BASE_URL, and that it is running."
        except openai.APIStatusError as error:
            said = error.body.get("message") if isinstance(error.body, dict) else None
            detail = str(said or error.response.text)
            detail = " ".join((detail.replace(key, "…") if key else detail).split())[:300]
            problem = f"answered with HTTP {error.status_code}: {detail or 'no reason given'}"
        except (openai.OpenAIError, ValueError):
            raise ConsultantError(_NOT_A_COMPLETION) from None
        raise ConsultantError(f"The model's server {problem}")


_NOT_A_COMPLETION = (
    "The model's server sent something other than a chat completion. "
    "Check OPENAI_BASE_URL, which usually ends in /v1."
)
