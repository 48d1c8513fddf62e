"""How people and agents say that questions are open, that one is answered, or that none are."""

import re
from collections.abc import Sequence

_OPEN_QUESTIONS = re.compile(
    r"\b(?:open|unresolved|outstanding)[ -](?:\w++ )?questions?\b|preguntas abiertas|offene fragen"
    r"|questions ouvertes|(?:questões|perguntas) (?:em )?abert|открытые вопросы|domande aperte"
    r"|(?:开放|待解决|未决|待定|待确认|待決|開放)性?的?(?:问题|問題)"
    r"|未解決の|미해결 질문|열린 질문",
    re.IGNORECASE,
)
_STEPS = re.compile(
    r"\b(?:steps|instructions|workaround|procedure|how to)\b"
    r"|^\W*+to (?:verify|test|fix|reproduce|run|resume|unblock|enable|set up|install)\b",
    re.IGNORECASE,
)
_DONE = (
    r"(?<!not )(?<!yet )(?<!be )(?<!until )(?<!partially )(?<!partly )"
    r"\b(?:resolved|answered|decided|settled|closed|resuelt[ao]s?|résolue?s?|resolvid[ao]s?)\b"
    r"|已(?:解决|解決|确认|确定|决定|锁定|关闭)|解決済"
)
_SAYS_DONE = re.compile(_DONE, re.IGNORECASE)
_GOES_ON = re.compile(
    r"\bremain|\bstill\b|unresolved|pending|(?:\d|and|&|/) ?open\b|questions (?:and|&|/)", re.I
)
_TAG = (
    rf"[\s✓✔]*+(?:{_DONE}|\b(?:fixed|cleared|done|moot)\b)"
    r"(?:\s*+(?:$|[)\]:\uff1a.,;(\u2013\u2014-]|\d)|\s(?:in|by|on|as|via|with|during|at)\b)"
)
_STARTS_DONE = re.compile(rf"\W*?(?:status: ?\W*?)?(?:{_TAG})|(?:status: ?)?✅(?! ?pro)", re.I)
_ENDS_DONE = re.compile(
    rf"(?:[(\[\u2013\u2014→.?!:\]]|\s-)(?:{_TAG})[^?]*+$|[(\[](?:{_DONE})[)\]]|✅|已(?:解决|解決|关闭)",
    re.IGNORECASE,
)
_SHOUTS_DONE = re.compile(rf"(?=RESOLVED|ANSWERED|DECIDED)(?i:{_DONE})")
_ANSWER = re.compile(
    r"(?:(?:^|[.?!\uff1f。\u2013\u2014→]|\s-)[\s>]*+"
    r"(?:a\d{0,3}|answer|decision|resolution|respuesta|decisión|réponse|答案?|结论"
    r"|(?:当前|最终)?决[定策])"
    r"(?: \([^()]*+\))?\s?[:\uff1a]|[?\uff1f]\s*+(?:→|-{1,2}>|=>))\s*+(.*)",
    re.IGNORECASE,
)
_NO_ANSWER = re.compile(
    r"\W*+(?:$|tb[dc]|todo|pending|open\W*+$|unknown|undecided|unresolved|to be |not yet|needs? "
    r"|recommend|lean|propos|suggest|probably|likely|建议|倾向|待)|[^.]*\?$",
    re.IGNORECASE,
)
_NONE = re.compile(
    r"\W*+(?:(?:currently |there (?:are|is) )?(?:none\b(?! of)|n/a\b|tbd\W*+$"
    r"|nothing(?:\W*+$| (?:blocking|open|outstanding|yet|at|for|so far)\b)"
    r"|no (?:[\w-]++ ){0,3}(?:questions|blockers?|concerns)\b"
    r"|no (?:\w++ )?(?:issues|decisions)\W*+$)"
    r"|ningun[ao]\b|aucune?\b|keine\W*+$|nenhuma?\b|нет\W*+$|暂无|无(?:\W|$)|なし|없음)"
    r"[^?\uff1f]*+$|\W*+$|(?:\[[^\]]*+\]|<[^>]*+>|\{[^}]*+\})$",
    re.IGNORECASE,
)


def heads_open_questions(title: str) -> bool:
    return bool(_OPEN_QUESTIONS.search(title))


def heads_steps(label: str) -> bool:
    """The numbered list below it says how to do something."""
    return bool(_STEPS.search(label))


def closes_what_follows(label: str) -> bool:
    """Of a heading, or a sentence above a list. That none is blocking leaves them open."""
    if is_none(label):
        return "block" not in label.lower()
    return bool(_SAYS_DONE.search(label)) and not _GOES_ON.search(label)


def is_answered(text: str) -> bool:
    """Of an entry's own text. A recommendation is no answer."""
    answer = _ANSWER.search(text)
    is_ticked = text.startswith(("✓", "✔", "☑"))
    return bool(
        is_ticked or answers(text) or _ENDS_DONE.search(text) or (answer and is_answer(answer[1]))
    )


def any_answers(remarks: Sequence[str]) -> bool:
    """Beside a `B:`, an `A:` is an option."""
    has_options = any(remark.startswith("B:") for remark in remarks)
    return any(answers(each) for each in remarks if not (has_options and each.startswith("A:")))


def answers(remark: str) -> bool:
    """Of a line under an entry, which may tell of other things that are fixed or done."""
    answer = _ANSWER.match(remark.lstrip("→ "))
    is_tagged = _STARTS_DONE.match(remark) or _SHOUTS_DONE.search(remark)
    return bool(is_tagged or (answer and is_answer(answer[1])))


def is_answer(text: str) -> bool:
    return not _NO_ANSWER.match(text)


def is_none(text: str) -> bool:
    """Also of a template's placeholder."""
    return bool(_NONE.match(text))


def asks(text: str) -> bool:
    return "?" in text or "\uff1f" in text
