"""`python -m cure`."""

import sys

from cure.cli import main

sys.exit(main())
