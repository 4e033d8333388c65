"""Code lengths, models, and the searches for the shortest description."""
