"""Turn columns of text into numbers where that is what they hold."""

import re
from collections.abc import Iterable

import pandas as pd

from ocwprune.data.files.cells import GAP
from ocwprune.data.files.options import ReadOptions
from ocwprune.data.files.raw import RawTable
from ocwprune.data.missing import BLANKS
from ocwprune.errors import DataError

_DIGIT = re.compile(r"\d")
_GROUPING = {".": ",", ",": "."}
_SPELLING = {
    decimal: re.compile(
        rf"[-+]?(?:(?:(?:[1-9]\d{{0,2}}(?:[{grouping}' ]\d{{3}})+|\d+)(?:[{decimal}]\d*)?"
        rf"|[{decimal}]\d+)(?:e[-+]?\d+)?|inf(?:inity)?)",
        re.I,
    )
    for decimal, grouping in _GROUPING.items()
}


def find_decimal(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that the cells show. "1,234" alone shows neither."""
    votes = 0
    for cell in cells:
        votes += bool(_SPELLING["."].fullmatch(cell)) - bool(_SPELLING[","].fullmatch(cell))
    return None if votes == 0 else "." if votes > 0 else ","


def refuse_mixed_marks(table: pd.DataFrame) -> None:
    """Refuse a decimal comma in numbers that were parsed on the guess that points are decimal.

    The points in the other columns would then mark thousands.
    """
    commas = [
        name
        for name, column in table.items()
        if column.dtype.kind == "O"
        and find_decimal(cell.strip() for cell in column.unique() if isinstance(cell, str)) == ","
    ]
    for name, column in table.items() if commas else ():
        if column.dtype.kind == "f" and (column % 1 > 0).any():
            raise DataError(
                f"{commas[0]!r} has decimal commas, so the points in {name!r} may mark thousands. "
                "Pass decimal=',' if they do."
            )


def tidy_column(column: pd.Series, raw: RawTable, options: ReadOptions) -> pd.Series:
    """Return a column as numbers or as trimmed text. Refuse numbers with stray words."""
    name = str(column.name)
    codes, levels = pd.factorize(column)  # each spelling is looked at once
    spellings = (
        pd.Series(levels, dtype=object).map(str).astype("str").str.strip().str.normalize("NFC")
    )
    spellings = spellings.mask(spellings.isin([*BLANKS, *options.missing_words]))

    def spread(values: pd.Series) -> pd.Series:
        return pd.Series(values.array.take(codes, allow_fill=True), column.index, name=name)

    def as_text() -> pd.Series:
        if len(spellings) <= 200:
            raw.notes += _lookalikes(name, spellings.dropna().drop_duplicates())
        return spread(spellings)

    stays_text = name in (*raw.identifiers, *options.text, options.site)
    if stays_text or not any(map(_DIGIT.search, spellings.dropna())):
        return as_text()
    # Cells that the parser has already made numbers of do not follow the file's decimal mark.
    parsed = pd.Series([x if isinstance(x, float) else None for x in levels], dtype=float)
    cells = spellings.mask(parsed.notna()).dropna()
    cells = cells.str.normalize("NFKC").str.replace("\u2212", "-")
    fits = {mark: cells.map(_SPELLING[mark].fullmatch).notna() for mark in ".,"}
    own = find_decimal(cells)
    decimal = options.decimal or own or raw.decimal or "."
    gaps = cells.map(GAP.fullmatch).notna()
    strays = cells[~fits[decimal] & ~gaps]
    digits = cells[fits[decimal]].str.replace(f"[{_GROUPING[decimal]}' ]", "", regex=True)
    numbers = spread(parsed.fillna(digits.str.replace(",", ".").astype(float)))
    is_stray = spread(spellings).isin(spellings[strays.index])
    share = numbers.count() / max(numbers.count() + is_stray.sum(), 1)
    if share < (0.2 if numbers.nunique() >= 5 else 0.5):
        return as_text()
    if len(strays):
        row = is_stray.idxmax()
        words = spellings[strays.index].tolist()
        raise DataError(
            f"{name!r} holds numbers, but {raw.locate(row)} has {str(column[row]).strip()!r} "
            f"({is_stray.sum()} such cell(s)). Correct the file, pass missing={words[:8]} to "
            f"treat them as missing, or pass text={[name]} to keep the column as text."
        )
    unclear = cells[cells.str.contains(",")]
    if len(unclear) and not (options.decimal or own or raw.decimal):
        raise DataError(
            f"The comma in {unclear.iloc[0]!r}, in {name!r}, may mark decimals or thousands. "
            "Pass decimal=',' or decimal='.'."
        )
    if gaps.any():
        raw.notes.append(f"{name!r} holds {', '.join(map(repr, cells[gaps]))}, taken as missing.")
    return numbers


def _lookalikes(name: str, levels: pd.Series) -> list[str]:
    """Name levels such as "clay" and "Clay.". They are not merged: flags "e" and "E" differ."""
    plain = levels.str.normalize("NFKC").str.casefold().str.rstrip(".")
    twins = levels[plain.duplicated(keep=False) & (plain.str.len() > 2)].tolist()
    return [f"{name!r} has levels that look alike, and are kept apart: {twins}."] if twins else []
