"""Text that people type: checked before it is stored, and folded before it is compared."""

import unicodedata

from enrollment.errors import Refused

MAX_ID_LENGTH = 64
MAX_NAME_LENGTH = 200
MAX_NOTE_LENGTH = 1000

# Controls, broken encodings, and the marks that reverse the text after them.
UNPRINTABLE_CATEGORIES = {"Cc", "Cs"}
DIRECTION_OVERRIDES = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def checked(text: str, what: str, limit: int = MAX_NAME_LENGTH, *, required: bool = True) -> str:
    """The text on one line, without stray spaces."""
    text = _tidy(text)
    if required and not text:
        raise Refused(f"The {what} is empty.")
    if len(text) > limit:
        raise Refused(f"The {what} is longer than {limit} characters.")
    if printable(text) != text:
        raise Refused(f"The {what} {text!r} holds a control character, or is not UTF-8. Type it again.")
    return text


def printable(text: str) -> str:
    """The text with a replacement mark for whatever a terminal or a database would act on."""
    if text.isprintable():
        return text
    return "".join(
        "\ufffd"
        if unicodedata.category(char) in UNPRINTABLE_CATEGORIES or char in DIRECTION_OVERRIDES
        else char
        for char in text
    )


def fold(text: str) -> str:
    """Equal for texts that differ only in letter case or spacing."""
    return printable(_tidy(text)).casefold()


def fold_accents(text: str) -> str:
    """Like `fold`, and blind to accents too: for searching and sorting."""
    return "".join(
        char for char in unicodedata.normalize("NFKD", fold(text)) if not unicodedata.combining(char)
    )


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
