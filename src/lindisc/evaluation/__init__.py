"""Cross-validation, tuning, permutation tests and statistical tables."""
