"""What can be computed from a stored run."""
