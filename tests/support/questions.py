"""HumanInLoop's files."""

REPORT = "specs/001-cache/.workflow/advocate-report.md"
CONTEXT = "specs/001-cache/.workflow/context.md"


def advocate_report(iteration, *questions, verdict="needs-revision"):
    numbered = list(enumerate(questions, 1))
    rows = "".join(f"| G{n} | Missing | It is not said | Critical |\n" for n, _ in numbered)
    asked = "".join(
        f"### C{n}: Topic\n\n**Related Gap**: G{n}\n\n**Question**: {question}\n\n"
        for n, question in numbered
    )
    return (
        f"# Advocate Report\n\n> Feature: 001-cache\n> Iteration: {iteration}\n\n## Gaps Found\n\n"
        f"| ID | Type | Description | Severity |\n|---|---|---|---|\n{rows}\n"
        f"## Clarifications Needed\n\n{asked}## Verdict\n\n**Status**: {verdict}\n"
    )
