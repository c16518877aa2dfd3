"""Errors, exit statuses, limits, and the reading of users' files."""
