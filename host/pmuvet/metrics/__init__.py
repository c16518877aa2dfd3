"""Metrics: their tables and formulas, what they should give, and a model of the counts on paper."""
