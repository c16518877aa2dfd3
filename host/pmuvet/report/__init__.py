"""Presents judged runs."""
