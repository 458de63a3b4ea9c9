"""Any text as LaTeX that pdflatex compiles without packages."""

import unicodedata

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
# The capitals that look like Latin ones have no command.
_GREEK_CAPITALS = (
    "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P Sigma T Upsilon Phi X Psi Omega"
)
_MATH = {
    **dict(zip("αβγδεζηθικλμνξοπρςστυφχψω", _GREEK.split(), strict=True)),
    **dict(zip("ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", _GREEK_CAPITALS.split(), strict=True)),
    **{"±": "pm", "×": "times", "·": "cdot", "≤": "leq", "≥": "geq", "≈": "approx", "≠": "neq"},
    **{"∞": "infty", "→": "to", "√": "surd", "‖": "Vert", "−": "-", "<": "<", ">": ">", "|": "|"},
}
_SPELLINGS = {
    **{sign: f"${name}$" if len(name) == 1 else rf"$\{name}$" for sign, name in _MATH.items()},
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    # After a row's closing \\ these would be read as its arguments.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    **{sign: f"$^{digit}$" for digit, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{sign: f"$_{digit}$" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    # Letters and marks that LaTeX's default fonts read straight from UTF-8.
    **{sign: sign for sign in "ßæÆœŒøØłŁı–—‘’“”"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def escape(text: str) -> str:
    r"""LaTeX that prints the text. A character beyond the default fonts prints as its code point.

    >>> print(escape("(μ,λ)-ES 50%"))
    ($\mu$,$\lambda$)-ES 50\%
    """
    spelled = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return spelled.replace("--", "-{}-{}")  # Not a dash.


def number(digits: str) -> str:
    r"""A number as Python formats it, in mathematical notation.

    >>> print(number("-1.5e-08"))
    $-1.5\times10^{-8}$
    """
    mantissa, _, exponent = digits.replace("inf", r"\infty").partition("e")
    return rf"${mantissa}\times10^{{{int(exponent)}}}$" if exponent else f"${mantissa}$"


def _character(sign: str) -> str:
    if sign in _SPELLINGS:
        return _SPELLINGS[sign]
    if sign.isspace():
        return " "
    if " " < sign <= "~":
        return sign
    parts = unicodedata.normalize("NFKD", sign)
    if len(parts) == 2 and parts[0].isascii() and parts[0].isalpha() and parts[1] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    if parts != sign:  # Such as the micro sign, which stands for μ.
        return "".join(_character(part) for part in parts if not unicodedata.combining(part))
    return f"(U+{ord(sign):04X})"
