"""Reaches verdicts from a log alone (docs/verdicts.md)."""
