"""The shapes that can stand for an arc."""
