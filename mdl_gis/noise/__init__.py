"""What the source has that is not shape, and what it costs to describe."""
