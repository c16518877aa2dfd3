"""pmuvet in pytest (docs/fleets.md)."""
