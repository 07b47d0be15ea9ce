"""The command line. Nothing slow is imported until the arguments have been understood."""

from ocwprune.cli.entry import main

__all__ = ["main"]
