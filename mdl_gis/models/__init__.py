"""The shapes that can stand for a border, and the contest between them."""
