"""Turns each deviation into experiments, and reads what they showed (docs/findings.md)."""
