"""The keys of a lab file that are no option of `run`."""

from pathlib import Path

from pmuvet.base.option import Option
from pmuvet.targets.options import OPTIONS, TARGETS

LOG = Option("A capture to judge, with no boot.", "FILE", is_target=True, name="log", kind=Path)
OWN_KEYS = {
    each.name: each
    for each in (
        LOG,
        Option("Each place with these tags.", "TAGS", is_target=True, name="labgrid"),
        Option("Each node of this partition.", "PARTITION", is_target=True, name="slurm"),
        Option("labgrid's coordinator.", "HOST:PORT", targets=("labgrid",), name="coordinator"),
        Option(
            "The wait for a busy machine.", "SECONDS", targets=("labgrid", "slurm"), name="wait", kind=float
        ),
        Option(
            "A command to put before the runner on a node, such as sudo.",
            "COMMAND",
            targets=("slurm",),
            name="prefix",
        ),
        Option("What to do in place of `run`.", "WORDS", name="command"),
    )
}
LAB_OPTIONS = {**OPTIONS, **OWN_KEYS}
LAB_TARGETS = (*TARGETS, *(name for name, each in OWN_KEYS.items() if each.is_target))
REACHED_BY = {"labgrid": "serial", "slurm": "exec"}
"""The target of `run` that an engine's machine becomes, and whose options it takes."""
COMMANDS = ("run", "discover", "survey", "metrics")
