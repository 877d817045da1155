"""Beyond the paper: what "auto" does."""
