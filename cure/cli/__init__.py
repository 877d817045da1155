"""The `cure` command."""
