"""Which pages there are: bytes in, URLs or documents out."""
