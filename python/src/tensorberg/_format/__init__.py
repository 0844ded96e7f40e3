"""The stored format: the column type, its hash functions and its rows."""
