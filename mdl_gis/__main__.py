"""`python -m mdl_gis` is `mdl-simplify`."""

import sys

from .cli import script

if __name__ == "__main__":
    sys.exit(script())
