"""Hyperplanes, separability, margins and solution regions."""
