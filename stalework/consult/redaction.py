"""Takes credentials out of text that is about to leave the project."""

import re

MASK = "[REDACTED]"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)",
    re.DOTALL,
)
_KNOWN_SHAPES = re.compile(
    r"""(?<![\w-])(?:
        [sr]k[-_][\w-]{16,}
      | (?:gh[pousr]|github_pat|hf|npm|whsec|sw)_[\w-]{20,}
      | (?:glpat|pypi|xox[a-z]|xapp)-[\w-]{10,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | AIza[\w-]{30,}
      | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*
    )""",
    re.VERBOSE | re.ASCII,
)
# A name that ends in one of these holds a secret. `max_tokens` and `password_length` do not.
_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<=[_-])pass|(?<![a-z])pwd|secret|token|credentials?"
    r"|(?:api|access|secret|private|signing|encryption|account|auth|license)[_ -]?key"
    r"|(?-i:_KEY))(?:_?(?:id|base|\d{1,3}))?"
)
_VALUE = r"""(?P<secret>"(?:[^"\\\n]|\\.)+"|'[^'\n]+'|["'`]?[^\s"'`]+)"""
# A word or an amount as sentences have them: "hours", "JWT", "single-use", "15m", "SHA-256".
_PIECE = r"(?:[^\W\d_][^\W\d_A-Z]{0,17}|[A-Z]{2,5}[a-z]{0,3}\d?|\d{1,3}[a-z%]{0,5})"
_WORD = rf"(?-i:{_PIECE}(?:[-/.'\u2019]{_PIECE}){{0,2}})"
# A sentence goes on after its first word, or asks. A setting ends, or the next one follows.
_PROSE = rf"[(*]{{0,2}}{_WORD}[)*]{{0,2}}(?:\?(?!\S)|[,;.]? [(*]{{0,2}}\w[^\s:=]{{0,40}}(?!\S))"
# A password can be any word, so after one only a question or these openings count as a sentence.
_SURELY_PROSE = (
    r"(?:[^\n.!?]{1,200}\?(?!\S)|(?:an?|the|at|in|is|it|no|not|any|only|one|we|users?|must|should"
    r"|may|can|never|min\w*|max\w*|optional|[a-z]{3,16}ed|\d{1,3}\S{0,4})[,;.]? )"
)
_NO_WORD = rf"(?!{_WORD}[,;.?]?(?!\S))"
_IN_CONTEXT = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"://[^\s:/@]{0,200}:(?P<secret>[^\s/]{1,500})@",
        r"https?://(?P<secret>[\w-]{20,500})@",
        r"hooks\.slack\.com/services/(?P<secret>[\w/]+)",
        r"\b(?:set-)?cookie: (?P<secret>[\w-]+=[^\n\"']+)",
        r"\bauthorization[\"']?[ \t]?[:=][ \t]?[\"']?"
        rf"(?:(?:basic|bearer|token) |(?:[a-z]{{3,10}} )?{_NO_WORD})(?P<secret>[\w.~+/=-]{{8,}})",
        r"\bbearer (?P<secret>(?=[\w.~+/=-]{0,40}\d)[\w.~+/=-]{8,})",
        r"(?:\s-u|--user)[ =][\"']?[^\s:]{1,100}:(?P<secret>[^\s\"']+)",
        r"\bmysql\w{0,6} [^\n]{0,200}?(?<= )(?-i:-p)(?P<secret>\S+)",
        rf"--[a-z-]{{0,30}}{_NAME} (?!-){_VALUE}",
        rf"{_NAME}\\?[\"']?\]?(?:: ?(?:str|string))?[ \t]{{0,20}}"
        rf"(?:=>|:=|={{1,3}}|:(?![ \t]{{1,20}}{_PROSE}))[ \t]{{0,20}}{_VALUE}",
        rf"(?:pass(?:word|wd|phrase)|_{_NAME}):[ \t]{{1,20}}(?!{_SURELY_PROSE})(?P<secret>{_WORD})"
        r"(?=[,;.]? )",
        rf"{_NAME} (?:is |was |of |to )?{_NO_WORD}"
        rf"(?=\S{{0,40}}\d)(?=\S{{0,40}}[a-z])(?=\S{{6}}){_VALUE}",
    )
]


def redact(text: str) -> str:
    """`text` with a mask for each key, token and password. Redacting twice changes nothing."""
    # A mask changes what the text around it looks like, which can lay another secret bare.
    while (masked := _mask_once(text)) != text:
        text = masked
    return text


def _mask_once(text: str) -> str:
    text = _KNOWN_SHAPES.sub(MASK, _PRIVATE_KEY.sub(MASK, text))
    for pattern in _IN_CONTEXT:
        text = pattern.sub(_masked, text)
    return text


def _masked(found: re.Match[str]) -> str:
    secret = found["secret"]
    if secret.lstrip("\"'`").startswith(MASK) and len(secret) <= len(MASK) + 3:
        return found[0]
    opening = secret[0] if secret[0] in "\"'`" else ""
    closing = opening if secret.endswith(opening) else ""
    start, end = (position - found.start() for position in found.span("secret"))
    return f"{found[0][:start]}{opening}{MASK}{closing}{found[0][end:]}"
