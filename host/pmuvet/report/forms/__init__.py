"""A report's files, but for its page."""
