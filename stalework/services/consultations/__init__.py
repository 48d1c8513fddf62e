"""Asking for advice, getting it, and handing it to the loop."""

from stalework.services.consultations.answers import (
    answer_consultation,
    cancel_consultation,
    cancel_obsolete,
    pass_to_person,
    retry_consultation,
)
from stalework.services.consultations.asking import (
    Asked,
    consult_if_allowed,
    consult_unattended,
    request_consultation,
    request_suggestions,
)
from stalework.services.consultations.guidance import (
    approve_advice,
    dismiss_advice,
    edit_guidance,
    withdraw_guidance,
)
from stalework.services.consultations.running import due_consultations, run_consultation
from stalework.services.consultations.upkeep import after_review, import_past

__all__ = [
    "DECISIONS", "Asked", "after_review", "answer_consultation", "approve_advice",
    "cancel_consultation", "cancel_obsolete", "consult_if_allowed", "consult_unattended",
    "dismiss_advice", "due_consultations", "edit_guidance", "import_past", "pass_to_person",
    "request_consultation", "request_suggestions", "retry_consultation", "run_consultation",
    "withdraw_guidance",
]  # fmt: skip

DECISIONS = {
    "retry": retry_consultation,
    "pass": pass_to_person,
    "cancel": cancel_consultation,
    "approve": approve_advice,
    "dismiss": dismiss_advice,
}
"""What a reviewer can do with a consultation, other than answer it."""
