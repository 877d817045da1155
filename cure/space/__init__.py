"""From a user's rows to the core's points, and searches among those."""
