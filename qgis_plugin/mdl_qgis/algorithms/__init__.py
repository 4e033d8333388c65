"""One Processing algorithm in each file, on two base classes."""
