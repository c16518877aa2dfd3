"""Runs machines for `pmuvet lab` (docs/fleets.md) and for pytest (docs/fleets.md)."""
