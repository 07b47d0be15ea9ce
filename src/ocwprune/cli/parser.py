"""The commands, the options that each takes, and their help."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from ocwprune import __version__
from ocwprune.cli.config import file_options, read_config
from ocwprune.cli.options import CANDIDATES, METHOD, OPTIONS, READING, flag, value_of
from ocwprune.cli.values import SWITCH
from ocwprune.errors import SettingsError, suggest

_EXIT_CODES = (
    "Exit codes: 0 done, 1 bad data, 2 bad usage or settings, 3 some sites of a batch failed, "
    "130 interrupted, 141 closed pipe."
)
_PRINTING = ("json", "quiet", "overwrite")
_OUTPUTS = ("out", "report", "table")


class _Parser(argparse.ArgumentParser):
    """Raises usage errors, and remembers which options it takes."""

    def __init__(self, **details: Any) -> None:
        # No abbreviations, so that a new option never breaks a script.
        super().__init__(**details, allow_abbrev=False, argument_default=argparse.SUPPRESS)
        self.names: list[str] = []

    def error(self, message: str) -> NoReturn:
        if message.endswith("FILE"):
            message += ". Name the files before the options"
        raise SettingsError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def add_options(self, title: str, names: Iterable[str], **helps: str) -> Any:
        group = self.add_argument_group(title)
        for name in names:
            self.names.append(name)
            kind, text = OPTIONS[name].kind, helps.get(name, OPTIONS[name].help).replace("%", "%%")
            flags = [flag(name), *(["--force"] if name == "overwrite" else [])]
            if name in _PRINTING:
                group.add_argument(*flags, action="store_true", help=text)
            elif kind is SWITCH:
                group.add_argument(*flags, action=argparse.BooleanOptionalAction, help=text)
            else:
                action = "store" if kind.nargs == 1 else "extend"  # a repeated list adds up
                group.add_argument(
                    *flags, action=action, nargs=kind.nargs, metavar=kind.metavar, help=text
                )
        return group

    def add_files(self, text: str) -> None:
        self.add_argument("files", nargs="+", metavar="FILE", help=text)
        self.add_argument("--config", metavar="PATH", help="a TOML file of options; flags win")

    def add_reading(self) -> None:
        group = self.add_options("reading", READING)
        group.add_argument("--no-time", action="store_true", help="read no column as the date")
        group.add_argument(
            "--for-file",
            action="append",
            nargs="+",
            metavar=("PATTERN", "OPTION=VALUE"),
            help="reading options for some files only: 'flow*' encoding=cp1252 time=date,hour",
        )

    def add_recipe(self, **helps: str) -> None:
        self.add_options("candidates", ["target", *CANDIDATES], **helps)
        self.add_options("method", METHOD)
        self.add_reading()


def _parsers() -> tuple[_Parser, dict[str, _Parser]]:
    top = _Parser(
        prog="ocwprune",
        description="Find which inputs and time lags drive a target. Start with `ocwprune demo`.",
        epilog=_EXIT_CODES,
    )
    top.add_argument("--version", action="version", version=f"ocwprune {__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, text: str, usage: str) -> _Parser:
        usage = f"%(prog)s {usage} [options]"
        return commands.add_parser(
            name, help=text, description=text, usage=usage, epilog=_EXIT_CODES
        )

    demo = command("demo", "run a shipped example", "[ar9 | sunspots]")
    demo.add_argument(
        "example",
        nargs="?",
        choices=("ar9", "sunspots"),
        default="ar9",
        help="the paper's AR(9) series (the default), or the yearly sunspot record",
    )
    demo.add_options("method", ["method", "seed", "cores"], seed="1 by default")
    demo.add_options("output", [*_OUTPUTS, *_PRINTING])

    select = command("select", "select the inputs of one target", "FILE... --target NAME")
    select.add_files("a table; several are joined on time")
    select.add_recipe()
    select.add_options("output", [*_OUTPUTS, "checkpoint", *_PRINTING])

    predict = command("predict", "apply a saved result to new data, as CSV", "RESULT FILE...")
    report = command("report", "write a saved result's HTML report", "RESULT")
    for each in (predict, report):
        each.add_argument("result", metavar="RESULT", help="a file from `select --out`")
    predict.add_files("a table; several are joined on time")
    predict.add_reading()
    predict.add_options("output", ["interval", "out", "overwrite"], out="write to this file")
    report.add_options("output", ["out", "overwrite"], out="RESULT's name with .html by default")

    batch = command("batch", "run one recipe on many sites or targets", "FILE... --target NAME")
    batch.add_files("a site's table, or patterns to join: 'met/{site}.csv' 'flow/{site}.txt'")
    batch.add_options("sites", ["by", "scheduler"])
    batch.add_recipe(target="the column to explain, or several (required)")
    batch.add_options(
        "output",
        ["out", "table", "dataset", "heatmap", *_PRINTING],
        out="save each site's result in this folder; a rerun skips them",
        overwrite="replace existing outputs, and redo sites whose data or settings changed",
    )
    return top, dict(commands.choices)


def parse(arguments: Sequence[str] | None) -> tuple[str, dict[str, Any]]:
    """Return the command, and the value of each option that the flags or the TOML file set."""
    top, commands = _parsers()
    namespace, unknown = top.parse_known_args(arguments)
    given = vars(namespace)
    parser = commands[command := given.pop("command")]
    if unknown:
        word, flags = unknown[0].partition("=")[0], [*map(flag, parser.names), "--config"]
        if not word.startswith("-"):
            parser.error(f"{unknown[0]!r} is out of place. Name the files before the options")
        raise SettingsError(f"`{command}` has no option {word}. {suggest(word, flags)}")
    for name in parser.names:
        if isinstance(given.get(name), list):
            given[name] = value_of(name, given[name], flag(name))
    if given.pop("no_time", False):
        given["time"] = False
    config = read_config(given["config"]) if "config" in given else {}
    for_file = config.get("for_file", {})
    for pattern, *words in given.get("for_file", ()):
        for_file[pattern] = for_file.get(pattern, {}) | file_options(pattern, words)
    # One file serves every command, but predictions must not replace the selection at its `out`.
    usable = set(parser.names) - ({"out", "overwrite"} if command == "predict" else set())
    given = {name: config[name] for name in config.keys() & usable} | given | {"for_file": for_file}
    if "target" in parser.names and not given.get("target"):
        parser.error("name the column to explain with --target")
    if command == "select" and len(given["target"]) > 1:
        parser.error("--target takes one name. Quote a name with spaces; for several, use `batch`")
    return command, given
