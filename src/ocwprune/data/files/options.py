"""What the user can say about a file."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import pandas as pd

from ocwprune.errors import SettingsError, suggest


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_table` and `read_tables`, described in docs/reading-files.md."""

    missing: Sequence[float | str] | None = None
    names: Sequence[str] | None = None
    header_line: int | None = None
    time: str | Sequence[str] | Literal[False] | None = None
    dayfirst: bool | None = None
    date_format: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    text: Sequence[str] = ()
    sheet: str | None = None
    site: str | None = None
    station: str | None = None
    usual_codes: bool | None = None  # whether to mask -999 and the like; not with missing=[]

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> Self:
        known = [option.name for option in fields(cls)]
        for name in keywords.keys() - known:
            raise SettingsError(f"There is no reading option {name!r}. {suggest(name, known)}")
        return cls(**{name: value for name, value in keywords.items() if value is not None})

    def __post_init__(self) -> None:
        for name in ("missing", "names", "time", "text"):
            if isinstance(value := getattr(self, name), str | int | float) and value is not False:
                object.__setattr__(self, name, [value])
        if isinstance(self.site, list | tuple):  # of nested sites, the innermost tells rows apart
            object.__setattr__(self, "text", [*self.text, *self.site[:-1]])
            object.__setattr__(self, "site", self.site[-1] if self.site else None)
        if self.usual_codes is None:
            object.__setattr__(self, "usual_codes", self.missing is None or len(self.missing) > 0)
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise SettingsError(f"There is no encoding {self.encoding!r}. Try 'cp1252'.") from None
        if self.decimal not in (None, ".", ","):
            raise SettingsError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.separator is not None and len(self.separator) != 1:
            raise SettingsError("separator must be one character; ' ' stands for any white space.")
        if self.header_line is not None and self.header_line < 1:
            raise SettingsError("header_line counts from 1. With no header, pass names=[...].")

    @property
    def missing_words(self) -> list[str]:
        return [code for code in self.missing or () if isinstance(code, str)]

    @property
    def missing_numbers(self) -> list[float] | None:
        if self.missing is None:
            return None
        return pd.to_numeric(pd.Series(list(self.missing)), errors="coerce").dropna().tolist()
