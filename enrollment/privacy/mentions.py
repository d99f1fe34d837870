"""Finding people in text that staff typed, however they were capitalised or accented."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from enrollment.log.events import pseudonym
from enrollment.people.people import Person
from enrollment.text import fold_accents

SHORTEST_TELLING_WORD = 3  # "de" or an initial alone points at nobody
PARTICLES = {"the", "and", "von", "van", "der", "den", "del", "dos", "bin", "mrs"}  # nor do these
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts in which words run together
# An earlier redaction; a time, date or amount, in which 12 is nobody's ID; a word; any other sign.
TOKEN = re.compile(rf"\[erased-\w+\]|\[redacted\]|\d+(?:[:.,/-]\d+)+|[^\W_{UNSPACED}]+|\S")
REDACTED = "[redacted]"

T = TypeVar("T")


@dataclass(frozen=True)
class Span:
    start: int
    end: int

    def within(self, other: "Span") -> bool:
        return other.start <= self.start and self.end <= other.end


class Phrases(Generic[T]):
    """Looks for any number of phrases in one pass over a text."""

    def __init__(self, phrases: Iterable[tuple[str, T]]) -> None:
        self._meanings: dict[tuple[str, ...], list[T]] = {}
        for phrase, meaning in phrases:
            if words := tuple(map(fold_accents, TOKEN.findall(phrase))):
                self._meanings.setdefault(words, []).append(meaning)
        self._firsts = {words[0] for words in self._meanings}
        self._lengths = {len(words) for words in self._meanings}

    def find(self, text: str) -> Iterator[tuple[Span, T]]:
        tokens = list(TOKEN.finditer(text))
        words = tuple(fold_accents(token[0]) for token in tokens)
        for first in (index for index, word in enumerate(words) if word in self._firsts):
            for end in (first + length for length in self._lengths if first + length <= len(words)):
                for meaning in self._meanings.get(words[first:end], ()):
                    yield Span(tokens[first].start(), tokens[end - 1].end()), meaning


class Redactor:
    """Takes people out of a text, and leaves in it everyone who stays on the roster."""

    def __init__(self, erased: Sequence[Person], other_names: Iterable[str]) -> None:
        self._names = Phrases((person.name, person) for person in erased)
        self._hints = Phrases((hint, person.key) for person in erased for hint in _hints(person))
        self._others = Phrases((name, None) for name in other_names)

    def concerns(self, text: str) -> bool:
        return any(self._hints.find(text))

    def redact(self, text: str, about: Collection[str | None]) -> str:
        """In a text about them, the ID and each part of the name go. Elsewhere only the whole name does."""
        others = [span for span, _ in self._others.find(text)]
        named = [
            (span, person.key)
            for span, person in self._names.find(text)
            if person.key in about or _is_surely(person, text, span, others)
        ]
        hinted = [
            (span, key)
            for span, key in self._hints.find(text)
            if key in about and not any(map(span.within, others))
        ]
        return _masked(text, [(span, f"[{pseudonym(key)}]") for span, key in named + hinted])

    def likely_mentions(self, text: str) -> tuple[str, ...]:
        """The words that may still mean one of them. Only a human can tell."""
        others = [span for span, _ in self._others.find(text)]
        names = [span for span, _ in self._names.find(text)]
        hints = [span for span, _ in self._hints.find(text) if not any(map(span.within, names + others))]
        return tuple(dict.fromkeys(text[span.start : span.end] for span in names + hints))


def without(text: str, phrases: Iterable[str]) -> str:
    return _masked(text, list(Phrases((phrase, REDACTED) for phrase in phrases).find(text)))


def _hints(person: Person) -> set[str]:
    words = (word for word in re.findall(r"\w+", person.name) if len(word) >= SHORTEST_TELLING_WORD)
    return {person.id, person.name, *(word for word in words if fold_accents(word) not in PARTICLES)}


def _is_surely(person: Person, text: str, span: Span, others: list[Span]) -> bool:
    """Not a namesake, nor Anna Smith-Jones, nor an ordinary word: "will" for someone known only as Will."""
    hyphenated = re.search(r"\w-$", text[: span.start]) or re.match(r"-\w", text[span.end :])
    ordinary_word = " " not in person.name and text[span.start : span.end] != person.name
    return not (hyphenated or ordinary_word or any(map(span.within, others)))


def _masked(text: str, masks: list[tuple[Span, str]]) -> str:
    pieces, done = [], 0
    for span, mask in sorted(masks, key=lambda it: (it[0].start, -it[0].end)):
        if span.start >= done:
            pieces += [text[done : span.start], mask]
        done = max(done, span.end)
    return "".join(pieces) + text[done:]
