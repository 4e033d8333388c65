"""Which vertices to keep, by each objective."""
