"""`python -m cure`."""

import sys

from cure.cli.main import main

sys.exit(main())
