"""`python -m articulation_perception` is the command `articulation-perception`."""

import sys

from articulation_perception.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
