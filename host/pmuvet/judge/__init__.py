"""Reaches verdicts from a log alone (docs/checks.md)."""
