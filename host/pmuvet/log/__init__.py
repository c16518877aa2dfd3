"""Reads a capture into boots, checks, groups and trials (docs/formats.md)."""
