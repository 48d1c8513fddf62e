"""Finds the beads that a shell command claimed or let go with `bd`."""

import os
import re
import shlex

LONGEST_COMMAND = 20_000
_BEFORE_A_COMMAND = (
    "env", "command", "exec", "time", "timeout", "nice", "npx", "if", "then", "else", "do", "{",
)  # fmt: skip
_SHELLS = ("sh", "bash", "zsh")
_SWITCHES = (
    "--claim", "--claim-next", "--json", "-q", "--quiet", "-v", "--verbose", "-f", "--force",
    "--continue", "--no-auto", "--suggest-next", "--sandbox", "--no-daemon", "--stdin", "--history",
    "--no-history", "--ephemeral", "--persistent", "--allow-empty-description", "--profile",
    "--readonly", "--no-db", "--no-auto-flush", "--no-auto-import", "--allow-stale", "-h", "--help",
)  # fmt: skip
"""Any other option takes a value."""
_ID = r"\w[\w.-]{0,98}\w|\w"


def find(command: str, output: str, failed: bool | None) -> dict[str, bool]:
    """For each bead, whether it is in hand afterwards. What `bd` refused is left out."""
    found: dict[str, bool] = {}
    commands = _commands(command[:LONGEST_COMMAND])
    output = output[:LONGEST_COMMAND]
    for words in commands:
        if os.path.basename(words[0]) != "bd":
            continue
        verb, beads, options = _parse(words[1:])
        takes = _takes(verb, options)
        if takes is None or options.keys() & {"-h", "--help"}:
            continue
        done = _reported(output, r"Updated issue:|[Cc]laimed(?: issue)?:" if takes else "Closed")
        if not beads or not all(re.fullmatch(_ID, bead) for bead in beads):
            beads = done or re.findall(rf'^ {{0,4}}"id": "({_ID})"', output, re.MULTILINE)[:1]
        for given in beads:
            # bd takes an id without its prefix, and answers with the whole.
            whole = next((each for each in done if f"-{each}".endswith(f"-{given}")), None)
            if whole or not ((failed and words is commands[-1]) or _is_refused(given, output)):
                found[whole or given] = takes
        if "--claim-next" in options:
            found |= dict.fromkeys(_reported(output, r"[Cc]laimed[a-z ]*:"), True)
    return found


def _takes(verb: str, options: dict[str, str]) -> bool | None:
    if verb in ("close", "done", "defer", "delete", "unclaim"):
        return False
    if verb == "claim" or (verb in ("update", "ready") and "--claim" in options):
        return True
    status = options.get("--status") or options.get("-s")
    return status == "in_progress" if verb == "update" and status else None


def _reported(output: str, words: str) -> list[str]:
    return re.findall(rf"^\W*(?:Auto-)?(?:{words}) ({_ID})", output, re.MULTILINE)


def _is_refused(bead: str, output: str) -> bool:
    about_it = rf"(?:error|cannot)\b.*(?<![\w.]){re.escape(bead)}(?![\w-]|\.\w)"
    refusal = rf"^\W*{about_it}|already claimed|\bbd: (?:command )?not found"
    return bool(re.search(refusal, output, re.IGNORECASE | re.MULTILINE))


def _parse(words: list[str]) -> tuple[str, list[str], dict[str, str]]:
    plain, options = [], {}
    rest = iter(words)
    for word in rest:
        if not word.startswith("-"):
            plain.append(word)
        elif "=" in word or word in _SWITCHES:
            name, _, value = word.partition("=")
            options[name] = value
        else:
            options[word] = next(rest, "")
    return (plain[0] if plain else ""), plain[1:], options


def _commands(script: str) -> list[list[str]]:
    """The words of each simple command, from its program on."""
    commands: list[list[str]] = [[]]
    words = iter(_words(script))
    for word in words:
        current = commands[-1]
        if word and not word.strip(";&|()\n"):
            commands.append([])
        elif word and not word.strip("<>&"):
            next(words, "")
            if current and current[-1] in ("1", "2"):
                current.pop()
        elif len(current) == 2 and current[0] in _SHELLS and current[1] in ("-c", "-lc"):
            commands += [*_commands(word), []]
        elif current or not (word in _BEFORE_A_COMMAND or "=" in word or word[:1].isdigit()):
            current.append(word)
    return [each for each in commands if each]


def _words(script: str) -> list[str]:
    here_document = r"(?s)<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?\n\s*\1\b"
    if "<<" in script:
        script = re.sub(here_document, r"\2", script)
    lines = script.replace("\\\n", " ").split("\n")
    script = "\n".join(line for line in lines if not line.lstrip().startswith("#"))
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|()<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words = []
    try:
        for word in lexer:
            words.append(word)
    except ValueError:
        pass  # The commands before an unclosed quote still count.
    return words
