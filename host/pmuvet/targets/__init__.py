"""Machines that run the stick, and the collection of their output."""
