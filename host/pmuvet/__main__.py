"""`python -m pmuvet`."""

from pmuvet.cli import main

main()
