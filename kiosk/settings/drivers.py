"""A section whose keys depend on its `driver`. Each driver brings its own settings type."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, BeforeValidator, TypeAdapter, ValidationInfo

from kiosk.settings.values import File

Drivers = Mapping[str, type[BaseModel]]
_PATHS = TypeAdapter(dict[str, File])


def keys(drivers: Drivers) -> list[str]:
    return list(dict.fromkeys(key for kind in drivers.values() for key in kind.model_fields))


def by_driver(drivers: Drivers) -> BeforeValidator:
    """The first driver is the default. Another driver's keys are passed over, as `init` writes them all."""

    def choose(section: Any, info: ValidationInfo) -> Any:
        if not isinstance(section, dict):
            return section
        name = str(section.get("driver", next(iter(drivers)))).lower()
        if name not in drivers:
            raise ValueError("driver should be one of " + ", ".join(f'"{known}"' for known in drivers))
        fields = drivers[name].model_fields
        own = {key: value for key, value in section.items() if key in fields or key not in keys(drivers)}
        paths = {
            key: own.get(key, field.default)
            for key, field in fields.items()
            if field.annotation is Path and (key in own or not field.is_required())
        }
        own |= _PATHS.validate_python(paths, context=info.context) | {"driver": name}
        return drivers[name].model_validate(own, context=info.context)

    return BeforeValidator(choose)
