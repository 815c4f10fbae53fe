"""``python -m lindisc`` is the ``lindisc`` command."""

from lindisc.cli import main

main()
