"""The kinds of value that settings have, and how each is checked."""

import ipaddress
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, ValidationInfo

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
URL = re.compile(r"[!-~]{1,2000}")


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _address(text: object) -> Address:
    try:
        parts = urlsplit(f"//{text}")
        host = ipaddress.ip_address("127.0.0.1" if parts.hostname == "localhost" else parts.hostname or "")
        if parts.port is not None and parts.netloc == str(text):
            return Address(str(host), parts.port)
    except ValueError:
        pass
    raise ValueError('should be an IP address and a port, such as "127.0.0.1:8470"')


def beside_file(path: str | Path, info: ValidationInfo) -> Path:
    if not isinstance(path, str | Path) or not path or CONTROL_CHARACTER.search(str(path)):
        raise ValueError("should be a path in quotes")
    return Path(info.context or "", path)


def _url(text: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and URL.fullmatch(text):
            return text
    raise ValueError('should be a web address without spaces, such as "https://example.org/hook"')


def _threshold(value: object) -> Literal["eer"] | float:
    if str(value).lower() == "eer":
        return "eer"
    if isinstance(value, int | float) and not isinstance(value, bool) and -1 <= value <= 1:
        return float(value)
    raise ValueError('should be "eer" or a score between -1 and 1; higher is stricter')


def _language(code: str) -> str:
    if not re.fullmatch(r"[a-z]{2,3}([-_][a-z0-9]{2,8})*", code):
        raise ValueError('should be the code of a language, such as "de" or "pt-br"')
    return code.replace("_", "-")


def _printable(text: str) -> str:
    if CONTROL_CHARACTER.search(text):
        raise ValueError("should be one line of plain text")
    return text


ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
Line = Annotated[str, Field(max_length=500), AfterValidator(_printable)]
File = Annotated[Path, PlainValidator(beside_file)]
Listen = Annotated[Address, PlainValidator(_address)]
Threshold = Annotated[Literal["eer"] | float, PlainValidator(_threshold)]
Url = Annotated[str, AfterValidator(_url)]
LanguageCode = Annotated[str, ANY_CASE, AfterValidator(_language)]
