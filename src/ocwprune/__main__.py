"""`python -m ocwprune` is the command line."""

import sys

from ocwprune.cli import main

if __name__ == "__main__":
    sys.exit(main())
