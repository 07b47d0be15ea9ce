"""Find which inputs and time lags drive an environmental system, and how sure that is."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Names load on first use, so that `ocwprune --help` and `read_table` never import PyMC.
_HOMES = {
    "AdaptiveMetropolis": "sampling.step",
    "BatchResult": "batch",
    "DataError": "errors",
    "ExtrapolationWarning": "errors",
    "InputSelector": "selector",
    "OcwpruneError": "errors",
    "Result": "result",
    "SettingsError": "errors",
    "build_model": "model.network",
    "compare_methods": "studies",
    "load": "result",
    "read_table": "data.files",
    "read_tables": "data.files",
    "select": "api",
    "select_many": "batch",
    "stability": "studies",
}
__all__ = [name for name in _HOMES if name != "InputSelector"]  # which needs an extra


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ocwprune' has no attribute {name!r}")
    return getattr(import_module(f"ocwprune.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
