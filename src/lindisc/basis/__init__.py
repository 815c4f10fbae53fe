"""Maps that make a non-linear discriminant linear."""
