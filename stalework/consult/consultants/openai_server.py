"""Any server that speaks OpenAI's chat completions."""

import os
from typing import Any

from stalework.consult.consultants.base import Consultant, ConsultantError, Reply, token_count

RETRIES = 2
"""After a timeout, a lost connection, a 429 or a 5xx. The SDK waits between them."""


class OpenAIServer(Consultant):
    name = "openai"

    def ask(self, prompt: str) -> Reply:
        if not self.model:
            raise ConsultantError("STALEWORK_MODEL is not set. Set it to the model's name.")
        completion = self._complete(prompt)
        try:
            text = completion.choices[0].message.content
        except (AttributeError, LookupError, TypeError):
            raise ConsultantError(_NOT_A_COMPLETION) from None
        if not isinstance(text, str) or not text.strip():
            raise ConsultantError("The model's reply was empty.")
        usage = getattr(completion, "usage", None)
        return Reply(
            text,
            self.model,
            token_count(getattr(usage, "prompt_tokens", None)),
            token_count(getattr(usage, "completion_tokens", None)),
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
        try:
            # The SDK insists on a key, which a local server does not need.
            client = openai.OpenAI(api_key=key or "none", timeout=self.timeout, max_retries=RETRIES)
            with client:
                return client.chat.completions.create(
                    model=self.model, messages=[{"role": "user", "content": prompt}]
                )
        except openai.APITimeoutError:
            problem = f"did not answer within {self.timeout:g}s, in {RETRIES + 1} tries."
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
