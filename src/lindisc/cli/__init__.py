"""The ``lindisc`` command. It builds specs and sources itself, and never imports scikit-learn."""

from lindisc.cli.app import main

__all__ = ["main"]
