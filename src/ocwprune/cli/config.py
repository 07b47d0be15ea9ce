"""Options from a TOML file, and those that apply to some files only."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ocwprune.cli.options import OPTIONS, READING, value_of
from ocwprune.cli.values import as_words
from ocwprune.errors import SettingsError, suggest


def read_config(path: str) -> dict[str, Any]:
    """Return the file's options, in the form that flags give."""
    try:
        written = tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}. Correct it.") from None
    written = {key.replace("-", "_"): value for key, value in written.items()}
    for_file = written.pop("for_file", {})
    if not isinstance(for_file, dict) or not all(isinstance(v, dict) for v in for_file.values()):
        raise SettingsError(f'{path}: give each file a section such as [for_file."flow.txt"].')
    return _converted(written, [*OPTIONS, "for_file"], path) | {
        "for_file": {name: _converted(own, READING, path) for name, own in for_file.items()}
    }


def file_options(pattern: str, words: list[str]) -> dict[str, Any]:
    """Convert the words of `--for-file flow.txt names=year,month,day,Q dayfirst=true`."""
    written: dict[str, Any] = {}
    for word in words or [""]:
        name, equals, value = word.partition("=")
        if not equals:
            raise SettingsError(
                f"--for-file takes a file name and then OPTION=VALUE, not {word!r}. For example: "
                "--for-file flow.txt encoding=cp1252"
            )
        is_list = name in READING and READING[name].kind.nargs in ("+", "*")
        written[name] = [each for each in value.split(",") if each] if is_list else value
    return _converted(written, READING, f"--for-file {pattern}")


def _converted(written: dict[str, Any], known: Collection[str], place: str) -> dict[str, Any]:
    options = {}
    for key, value in written.items():
        if (name := key.replace("-", "_")) not in known:
            raise SettingsError(f"{place}: there is no option {key!r}. {suggest(name, known)}")
        options[name] = value_of(name, as_words(value), f"{place}: {key}")
        if name == "groups" and isinstance(value, list) and all(isinstance(g, list) for g in value):
            options[name] = value  # as written, since a name may hold a comma
    return options
