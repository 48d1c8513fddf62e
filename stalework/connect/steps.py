"""Hashes by which the server can tell that a call or its result came again, and see neither."""

import hashlib
import json
import re

LONGEST_OUTPUT = 100_000
"""Of a longer one, the start and the end are compared."""
LONGEST_VERDICT = 200

_INCIDENTAL_KEYS = re.compile(
    r"(?i)description|justification|timeout(_?ms)?|yield_time_ms|max_output_tokens|returnDisplay"
    r"|(total_?)?duration(_?(ms|seconds))?|wall_time(_seconds)?|timestamp|pid|chunk_id|tool_use_id"
)
_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_FRAME = re.compile(
    r"(?m)^(Process Group PGID|Background PIDs|Chunk ID|Wall time|Original token count):.*$"
    r"|^(Output:( \(empty\))?|Exit [Cc]ode: 0$|Process exited with code 0$|\w+: \(none\)$)"
    r"|^\(empty\)$|</?untrusted_context>"
)
"""What the agent programs put around a command's output."""
_TEMPORARY = re.compile(
    r"\b(pytest-|go-build|tmp\.)\w+|\btmp[a-z0-9_]{8}\b"
    r"|(/tmp|/var/folders/[^/\s]+/[^/\s]+/T)/[\w.-]+(?=/)"
)
_VARYING = re.compile(
    r"""(?x)
      \b\d{4}[-/]\d\d[-/]\d\d([T\ ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[+-]\d\d:?\d\d)?)?
    | (?<![\w:.])\d\d?:\d\d(:\d\d)?([.,]\d+)?\b(?!:)
    | \b1\d{9}(\d{3}){0,3}(\.\d+)?\b
    | \b(\d+[hm])*\d+(\.\d+)?\ ?([nµum]?s|secs?|(milli)?seconds?|mins?|minutes?)\b
    | (?i:\b(p?pid|pgid|tid|process|thread|seed|port|time|took|elapsed|duration(_ms)?)
        ["']?[\ :=\#(]{1,3}\d+(\.\d+)?)
    | \(node:\d+\) | ==\d+== | (?<='\ )\(\d+\)(?=\ panicked)
    | \b0x[0-9a-fA-F]{6,}\b
    | \b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
    | \b(localhost|127\.0\.0\.1):\d{5}\b
    | /tmp/[\w.-]+
    """
)
_FAILURE = re.compile(
    r"""(?mx)
      ^[ \t]*(---\ )?(FAIL(ED|URE)?|ERROR|not\ ok|npm\ (ERR!|error))\b
    | ^(E\ +)?[\w.]*(Error|Exception)(\ \[\w+\])?(:|$)
    | ^(\S+\ ?)?(error|fatal|panic)(\[\w+\]|\ TS\d+)?:
    | ^make(\[\d+\])?:\ \*\*\*
    | \b[1-9]\d*\ (tests?\ )?(failed|failing|failures?|errors?)\b
    | :\ (command\ not\ found|not\ found|No\ such\ file\ or\ directory|Permission\ denied)$
    """
)
_SUCCESS = re.compile(
    r"(?i)^\W*(ok|done|pass|success)\b|\b(passed|passing|succeeded|successful(ly)?|up.to.date)\b"
    r"|\b(no|0) (issues|errors|failures|problems)\b|\bhas been updated\b|^Finished\b"
)
_DOUBT = re.compile(r"(?i)(?<!\b0 )(?<!\bno )\b(fail|error|not\b|expected\b)")


def input_hash(tool_input: object) -> str:
    """Of a call's arguments, without the model's words about them."""
    return _digest(_TEMPORARY.sub("~", _text(tool_input)))


def output_hash(output: object, *, failed: bool | None = None) -> str:
    """Of a result, as text or as JSON. Empty if it did not fail and says nothing, or only "ok"."""
    text = _unframed(output)
    if not failed and (not text or _only_reports_success(text)):
        return ""
    # Test runners pad a line to the terminal's width, so the padding varies with a time in it.
    steady = re.sub(r"([=_-])\1+", r"\1", _VARYING.sub("~", _TEMPORARY.sub("~", text)))
    return _digest(" ".join(steady.split()))


def failure_line(output: object) -> str:
    """The first line that reads as a failure, not yet redacted. Codex reports no exit status."""
    text = _unframed(output)
    if not (found := _FAILURE.search(text)):
        return ""
    return text[text.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0].strip()


def _only_reports_success(text: str) -> bool:
    verdict = text[-LONGEST_VERDICT:]
    last_lines = verdict.splitlines()[-4:]
    says_so = any(_SUCCESS.search(line) for line in last_lines)
    return says_so and not (_DOUBT.search(verdict) or _FAILURE.search(text))


def _unframed(output: object) -> str:
    text = _text(output)
    if len(text) > LONGEST_OUTPUT:
        whole_lines = text[: LONGEST_OUTPUT // 2].rpartition("\n")[0] or text[: LONGEST_OUTPUT // 2]
        end = text[-LONGEST_OUTPUT // 2 :]
        text = f"{whole_lines}\n{end.partition(chr(10))[2] or end}"
    return _FRAME.sub("", _COLOUR.sub("", text).replace("\r\n", "\n")).strip()


def _text(value: object) -> str:
    """The values of a JSON document, a line for each. Flags that are off say nothing."""
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value) if not _INCIDENTAL_KEYS.fullmatch(key)]
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    if value is None or value is False:
        return ""
    return value if isinstance(value, str) else json.dumps(value)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
