"""Compiles check files into the plan that the firmware reads (docs/checks.md, docs/plan.md)."""
