"""The mistakes that depend on the processor."""

from pmuvet.base.errors import UsageError


class Unsupported(UsageError):
    """One processor cannot run a table; another may."""


class Absent(Unsupported):
    """The processor does not have what the table measures."""
