"""`pmuvet` and `python -m pmuvet`."""

from importlib import import_module

from pmuvet.base.exit_status import run_and_exit


def main() -> None:
    """Loads the commands late, so that a failure to load them has the right status too."""
    run_and_exit(lambda: import_module("pmuvet.cli").app())


if __name__ == "__main__":
    main()
