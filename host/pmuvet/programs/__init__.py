"""Generated programs: scripts drawn from a seed, and held to a model of the manuals (docs/programs.md)."""
