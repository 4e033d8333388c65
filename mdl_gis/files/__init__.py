"""Reading and writing files so that only the geometry changes."""
