"""scikit-learn classes. No other package here imports scikit-learn."""
