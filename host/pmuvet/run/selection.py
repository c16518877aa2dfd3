"""Reads the files that a run's options name, and chooses its checks."""

from dataclasses import dataclass, replace

from pmuvet.base.option import about
from pmuvet.plan.checks import CheckFile, check_names, choose_checks, find_ids, load_experiments, soaked
from pmuvet.plan.settings import Settings, parse_cores
from pmuvet.processors.catalogue import Processor, load_processors
from pmuvet.processors.event_files import with_event_files
from pmuvet.processors.microcode import read_microcode, update_files
from pmuvet.processors.signature import Signature
from pmuvet.targets.options import RunOptions


@dataclass(frozen=True)
class Selection:
    processors: list[Processor]
    experiments: list[CheckFile]
    """All that the user gave."""
    own: list[CheckFile]
    """Those of them that are to run."""
    checks: list[CheckFile]
    """All that are to run."""
    required: list[str]


def select(options: RunOptions) -> Selection:
    with about("experiment"):
        experiments = load_experiments(options.experiment)
    with about("event_table"):
        processors = list(with_event_files(load_processors(), options.event_table))
    with about("only"):
        checks = choose_checks(experiments, options.only)
    if options.skip:
        with about("skip"):
            checks = choose_checks(experiments, options.only, options.skip)
    with about("require"):
        required = find_ids(options.require, check_names(experiments))
    own = [check for check in checks if check in experiments]
    return Selection(processors, experiments, own, soaked(checks, options.soak), required)


def check_settings(options: RunOptions) -> None:
    """Refuses what it can before the chip is known, and with it which of a folder's updates count."""
    folders = [path for path in options.microcode if path.is_dir()]
    with about("microcode"):
        for folder in folders:
            update_files(folder)
    read_settings(replace(options, microcode=[path for path in options.microcode if path not in folders]))


def read_settings(options: RunOptions, signature: Signature | None = None) -> Settings:
    """Those of a plan's settings that depend on no target."""
    with about("microcode"):
        microcode = read_microcode(options.microcode, signature)
        return Settings(baud=options.baud, microcode=microcode, cores=parse_cores(options.cores))
