"""The stick: writing its image, and reading its logs (docs/lab.md)."""
