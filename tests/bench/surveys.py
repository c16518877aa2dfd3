"""The size of a survey's log."""

from bench.figure import Figure
from stick import boot_image

from pmuvet.image.write import write_image
from pmuvet.plan.compiler import plan_text
from pmuvet.plan.settings import Settings
from pmuvet.plan.surveys import event_survey, opcode_survey
from pmuvet.processors.catalogue import load_processors

MOST_BYTES = 1_400_000


def accepting(arguments):
    """Every event then has a cell for every kernel, as on a real chip."""
    at = arguments.index("-plugin") + 1
    return [*arguments[:at], arguments[at] + ",unmodelled=warn", *arguments[at + 1 :]]


def survey_bytes(folder):
    processors = load_processors()
    largest = max(processors, key=lambda each: len(each.events_table))
    (skylake,) = (each for each in processors if each.name == "skylake")
    for name, lines in (
        (f"Survey of {largest.name}'s {len(largest.events_table):,} events", event_survey([largest], [])),
        ("Survey of all opcodes", opcode_survey([skylake])),
    ):
        plan = plan_text(lines, [skylake], "poweroff", Settings())
        write_image(folder / "stick.img", plan.replace(f"cpus={largest.name} ", "cpus=skylake "))
        booted = boot_image(folder / "stick.img", "skylake", boot="bios", change=accepting, timeout=3600)
        assert booted.of("end")[0]["status"] == "complete"
        yield Figure(name, "bytes", 11_520, len(booted.serial), MOST_BYTES)
