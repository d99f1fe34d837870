"""A site's languages. The English text is the key, and a site's own catalogue goes before ours."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.messages.pofile import PoFileError, read_po

from kiosk.settings.sections import SettingsError, SiteSettings

SHIPPED = Path(__file__).parent
SOURCE = "en"  # needs no catalogue
PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Language:
    code: str
    name: str  # in the language itself
    direction: str  # "ltr" or "rtl"
    texts: Mapping[str, str]

    def say(self, english: str, **values: object) -> str:
        """A text that is not translated is said in English."""
        text = self.texts.get(english, english)
        return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


@dataclass(frozen=True)
class Notice:
    """The consent notice, exactly as it is shown and recorded."""

    text: str
    language: Language | None  # None if nobody can tell which one the site wrote it in


def spoken(site: SiteSettings) -> list[Language]:
    """The default comes first. A catalogue that cannot be read is passed over: see `problem`."""
    found = []
    for code in dict.fromkeys(site.languages):
        texts: dict[str, str] = {}
        for file in _catalogues(site, code):
            with suppress(SettingsError):
                texts |= _read(file)
        found.append(Language(code, *_name_and_direction(code), texts))
    return found


def notices(site: SiteSettings) -> list[Notice]:
    """One for each of the site's languages that has the notice, and its original for any that have not."""
    original, languages = site.consent_notice, spoken(site)
    lacking = [language for language in languages if original not in language.texts]
    untranslated = Notice(original, lacking[0] if len(lacking) == 1 else None)
    every = (untranslated if it in lacking else Notice(it.texts[original], it) for it in languages)
    return list({notice.text: notice for notice in every}.values())


def notice_in(site: SiteSettings, code: str | None) -> str:
    """The notice in one of the site's languages, by default the first."""
    for language in spoken(site):
        if not code or code.lower() == language.code:
            return language.texts.get(site.consent_notice, site.consent_notice)
    raise SettingsError(f"{code!r} is not in site.languages, which has {', '.join(site.languages)}.")


def problem(site: SiteSettings) -> str | None:
    """What keeps a language from being spoken. It is no reason to stop a door, which then speaks English."""
    for code in site.languages:
        try:
            catalogues = [_read(file) for file in _catalogues(site, code)]
        except SettingsError as error:
            return str(error)
        if not catalogues and code != SOURCE:
            ours = ", ".join(sorted([SOURCE, *(file.stem for file in SHIPPED.glob("*.po"))]))
            return (
                f"site.languages: hand-kiosk speaks {ours}. For {code}, copy {SHIPPED / 'de.po'} "
                f"to {site.catalogues / code}.po and translate it."
            )
    return None


def _catalogues(site: SiteSettings, code: str) -> list[Path]:
    return [file for folder in (SHIPPED, site.catalogues) if (file := folder / f"{code}.po").exists()]


def _read(file: Path) -> dict[str, str]:
    try:
        return _parse(file.read_text("utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{file} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except (PoFileError, ValueError, LookupError) as error:
        raise SettingsError(f"{file} is not a gettext catalogue: {error}.") from None


@lru_cache(maxsize=64)
def _parse(text: str) -> dict[str, str]:
    catalogue = read_po(text.splitlines(), abort_invalid=True)
    done = (message for message in catalogue if message.id and message.string and not message.fuzzy)
    return {str(message.id): str(message.string) for message in done}


def _name_and_direction(code: str) -> tuple[str, str]:
    try:
        locale = Locale.parse(code, sep="-")
    except (UnknownLocaleError, ValueError):
        return code, "ltr"
    name = locale.display_name or code
    return name[:1].upper() + name[1:], locale.text_direction
