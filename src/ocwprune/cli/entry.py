"""Run a command, and turn whatever ends it into an exit code."""

import _thread
import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ocwprune.cli.options import as_flags
from ocwprune.cli.parser import parse
from ocwprune.errors import OcwpruneError, SettingsError

DONE, BAD_DATA, BAD_USAGE, SOME_FAILED, INTERRUPTED, CLOSED_PIPE = 0, 1, 2, 3, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `ocwprune` with these arguments, by default those of the process."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's code
    if arguments is None:
        # Loading the libraries makes a million lasting objects. Sweeping them for garbage, again
        # and again and then at exit, would take a fifth of a short run.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
    try:
        with _dependable_interrupts():
            code = _run(arguments)
            sys.stdout.flush()
            return code
    except OcwpruneError as error:
        code = BAD_USAGE if isinstance(error, SettingsError) else BAD_DATA
        return _stop(code, as_flags(str(error)))
    except MemoryError:
        return _stop(BAD_DATA, "Out of memory. Use fewer lags, inputs or rows.")
    except KeyboardInterrupt:
        return _stop(INTERRUPTED, "Interrupted.")
    except BrokenPipeError:
        # Python flushes once more on its way out, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    except OSError as error:  # such as a full disk behind standard output
        return _stop(BAD_DATA, str(error))


def _run(arguments: Sequence[str] | None) -> int:
    try:
        command, given = parse(arguments)
    except SystemExit as stop:  # --help or --version
        return int(stop.code or DONE)

    from ocwprune.cli.commands import COMMANDS

    return SOME_FAILED if COMMANDS[command](given) else DONE


def _stop(code: int, message: str) -> int:
    print(f"ocwprune: {message}", file=sys.stderr)
    return code


@contextmanager
def _dependable_interrupts() -> Iterator[None]:
    """Make Ctrl-C a KeyboardInterrupt, though extension modules disguise or swallow it."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed, usual_hook = False, sys.unraisablehook

    def on_signal(*_: Any) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    def on_swallowed(lost: Any) -> None:
        if lost.exc_type is KeyboardInterrupt:  # it landed in a callback or a destructor
            threading.Timer(0.01, _thread.interrupt_main).start()
        else:
            usual_hook(lost)

    signal.signal(signal.SIGINT, on_signal)
    sys.unraisablehook = on_swallowed
    try:
        yield
    except Exception:
        if pressed:
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.unraisablehook = usual_hook
