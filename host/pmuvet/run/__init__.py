"""Takes a plan to a target and brings its log back."""
