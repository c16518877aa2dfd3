"""Compiles check files into the plan that the firmware reads (docs/check-files.md, docs/formats.md)."""
