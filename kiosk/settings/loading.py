"""Reading the config file, and saying plainly what is wrong with it."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from kiosk.settings.sections import RelaySettings, Settings, SettingsError, known_keys

MAX_CHARACTERS = 1_000_000  # far beyond any real config file
RELAY_SECTION = re.compile(r"^[ \t]*\[ *relay *\].*?(?=^[ \t]*\[|\Z)", re.MULTILINE | re.DOTALL)


def load_settings(file: Path) -> Settings:
    """Every setting, with its paths made absolute."""
    # An absent section is checked as an empty one, so that its default paths also lie beside the file.
    return _checked(file, {section: {} for section in Settings.model_fields} | _parse(file, _read(file)))


def load_relay_settings(file: Path) -> RelaySettings:
    """`[relay]` alone: the door must be lockable whatever is wrong with the rest of the file."""
    text = _read(file, errors="replace")
    try:
        tables = _parse(file, text)
    except SettingsError:
        if not (section := RELAY_SECTION.search(text)):
            raise
        tables = _parse(file, "\n" * text.count("\n", 0, section.start()) + section[0])
    if "relay" not in tables:  # perhaps misspelt, which must not pass for "no relay"
        return load_settings(file).relay
    return _checked(file, {"relay": tables["relay"]}).relay


def _read(file: Path, errors: str = "strict") -> str:
    try:
        with file.open(encoding="utf-8-sig", errors=errors) as stream:
            text = stream.read(MAX_CHARACTERS + 1)
    except FileNotFoundError:
        raise SettingsError(
            f"{file} does not exist. Make a site with `hand-kiosk init DIR`, or name one with --config."
        ) from None
    except OSError as error:
        raise SettingsError(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{file} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    if len(text) > MAX_CHARACTERS:
        raise SettingsError(f"{file} is too long for a config file (over {MAX_CHARACTERS:,} characters).")
    return text


def _parse(file: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{file} is not valid TOML: {error}.") from None


def _checked(file: Path, tables: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(tables, context=file.resolve().parent)
    except ValidationError as error:
        raise SettingsError(f"{file}: {'; '.join(map(_explain, error.errors()))}.") from None


def _explain(error: ErrorDetails) -> str:
    """Name the key and the fault, but never the value, which may be a password."""
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"unknown key {key!r}{_suggestion(key)}"
    if error["type"] == "model_type":
        return f"{key} should be a section, headed [{key}]"
    if error["type"] == "string_pattern_mismatch":
        return f"{key} is empty or holds a character that it may not"
    fault = re.sub(r"^(Value error,|Input|String) ", "", error["msg"])
    return f"{key}: {fault}" if key else fault


def _suggestion(unknown: str) -> str:
    sections, keys = Settings.model_fields, [".".join(key) for key in known_keys()]
    misplaced = [key for key in keys if key.endswith("." + unknown.lower().rpartition(".")[2])]
    close = misplaced or difflib.get_close_matches(unknown.lower(), [*sections, *keys], n=1)
    return f" (did you mean {' or '.join(close)}?)" if close else ""
