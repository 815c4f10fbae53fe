"""Rows in blocks, threads, and the factorisations that the methods share."""
