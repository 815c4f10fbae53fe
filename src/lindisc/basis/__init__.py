"""Generalised discriminants g(x) = w·φ(x) + w0: the bases φ, and the linear problems they give."""
