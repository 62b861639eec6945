"""`notify backup` and `notify restore`: every table and the keys, in one file."""
