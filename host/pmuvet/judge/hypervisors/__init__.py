"""The hypervisors' known faults, and the verdicts that are expected of them."""
