"""Answers about a fit: what its clusters hold, how stable they are, and what describes one."""
