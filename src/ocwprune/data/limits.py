"""Bounds on the size of a problem, checked before anything is allocated."""

from ocwprune.errors import DataError, SettingsError

MIN_ROWS = 20
MAX_ROWS = 2_000_000  # two centuries of hours; a selection holds about 10 kB a row
MAX_CANDIDATES = 5_000  # counted in network columns, of which a category has several
MAX_LAG = 100_000  # also bounds windows and the horizon
MAX_CELLS = 500_000_000  # 4 GB of float64
MAX_FILE_BYTES = 4 * 10**9
MAX_WIDE_COLUMNS = 10_000  # that the stations or grid cells of a NetCDF file may spread into


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise DataError(
            f"The table has {rows:,} rows, and the limit is {MAX_ROWS:,}. "
            "Use a shorter period, a longer time step or fewer sites."
        )


def check_lag(lag: int, option: str) -> None:
    if lag > MAX_LAG:
        raise SettingsError(
            f"{option} reaches {lag:,} steps back, and the limit is {MAX_LAG:,}. "
            "Use a smaller number, or a longer time step."
        )


def check_candidates(count: int) -> None:
    if count > MAX_CANDIDATES:
        raise SettingsError(
            f"There would be more candidates than the limit of {MAX_CANDIDATES:,}. Ask for fewer "
            "lags, name columns with inputs=, or cover long memory with sums= or means=."
        )


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise SettingsError(
            f"{rows:,} rows of {columns:,} candidates exceed the limit of {MAX_CELLS:,} values. "
            "Ask for fewer lags or inputs, or use a shorter period."
        )
