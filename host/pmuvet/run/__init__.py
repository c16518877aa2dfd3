"""From a run's options to its report."""
