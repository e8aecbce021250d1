"""An input row's fields: finding them by name, and spelling them as text."""

import base64
from collections.abc import Iterable, Mapping
from math import isfinite
from typing import Any

import simplejson

Fields = dict[str, Any]


class Decimal(simplejson.RawJSON):
    """A JSON number with a fraction or exponent, kept in the spelling that it came in."""


def _beyond_json(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


# NaN is not JSON, but Python and pandas write it.
from_json = simplejson.JSONDecoder(parse_float=Decimal, allow_nan=True, strict=False).decode
to_json = simplejson.JSONEncoder(
    ensure_ascii=False,
    allow_nan=True,
    separators=(",", ":"),
    encoding=None,  # type: ignore[arg-type]  # so that bytes go to `default`
    default=_beyond_json,
).encode


def to_text(value: Any) -> str:
    """A string as it is, null as nothing, and anything else as JSON spells it."""
    if value is None or isinstance(value, str):
        return value or ""
    if type(value) is int or (type(value) is float and isfinite(value)):
        return repr(value)  # as the encoder would, which is slow to start for one number
    spelt = to_json(value)
    return from_json(spelt) if spelt.startswith('"') else spelt


def utf8(text: str) -> bytes:
    """A lone surrogate becomes its `\\udXXX` escape, which JSON reads back as it was."""
    return text.encode("utf-8", "backslashreplace")


def look_up(fields: Mapping[str, Any], name: str, absent: Any = None) -> Any:
    """The field `name`, or else the nested field that its dots lead to."""
    if name in fields:
        return fields[name]
    value: Any = fields
    for key in name.split("."):
        if not isinstance(value, Mapping) or key not in value:
            return absent
        value = value[key]
    return value


def names_in(rows: Iterable[Iterable[str]]) -> list[str]:
    """Every name, in order of first appearance."""
    return list(dict.fromkeys(name for row in rows for name in row))
