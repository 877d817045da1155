"""Dividing points into regions whose early merges can be made apart, for `cure.head_start`."""
