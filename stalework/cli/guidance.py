"""Prints advice, whether it is a consultation's or a goal's next fix guidance."""

from typing import Any

from stalework.cli.output import print_text

_LINES = {"root_cause": "Root cause", "approach": "Approach", "pattern": "Pattern"}


def print_advice(heading: str, advice: dict[str, Any]) -> None:
    confidence = f" ({advice['confidence']} confidence)" if advice.get("confidence") else ""
    print_text(f"\n{heading}{confidence}")
    for key, label in _LINES.items():
        if advice.get(key):
            print_text(f"{label}: {advice[key]}")
    for number, step in enumerate(advice.get("steps") or (), start=1):
        print_text(f"  {number}. {step}")
    for risk in advice.get("risks") or ():
        print_text(f"Risk: {risk}")
