"""What callers pass in, checked and turned into labelled rows."""
