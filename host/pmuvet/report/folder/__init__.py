"""The output folder, in which nothing is ever lost, and the bundle that is made from it."""
