"""Runs machines for `pmuvet lab` (docs/labfile.md) and for pytest (docs/pytest.md)."""
