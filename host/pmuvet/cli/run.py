"""`pmuvet run`."""

from typing import Any

from pmuvet.base.errors import complain
from pmuvet.cli.collecting import collected, set_up, takes_target
from pmuvet.cli.options import (
    EventTables,
    Expect,
    Experiments,
    Folder,
    Only,
    Require,
    Skip,
    Soak,
    Verbose,
    items,
)
from pmuvet.cli.report import finish
from pmuvet.judge.expect_file import find_expect_file, read_expected
from pmuvet.plan.checks import check_names, choose_checks, find_ids, load_experiments, soaked
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.target_warnings import vet_target
from pmuvet.processors.catalogue import load_processors
from pmuvet.processors.event_files import with_event_files


@takes_target
def run(
    output: Folder,
    only: Only = None,
    skip: Skip = None,
    experiment: Experiments = None,
    soak: Soak = None,
    require: Require = None,
    expect: Expect = None,
    event_table: EventTables = None,
    verbose: Verbose = False,
    **target: Any,
) -> None:
    """Run the checks on a target, collect its log, and judge it."""
    setup = set_up(**target)
    options, sim = setup.options, (setup.options.sim or "").lower()
    own = load_experiments(experiment or [])
    processors = with_event_files(load_processors(), event_table or ())
    checks = choose_checks(own, items(only), items(skip))
    required = find_ids(items(require), check_names(own))
    expect_file = None if expect is None else find_expect_file(expect)
    expected = read_expected(expect_file, check_names(own)) if expect_file else {}
    if left_out := [name for name in required if all(check.id != name for check in checks)]:
        complain(f"--require names {', '.join(left_out)}, which this run's plan leaves out")
    if any(processor.name == sim for processor in processors):
        for check in filter(own.__contains__, checks):
            runner = "linux" if options.linux_option else "firmware"
            for warning in vet_target(check, processors, sim, options.smt_setting != "off", runner):
                complain(warning)
    checks = soaked(checks, soak)
    plan = compile_plan(checks, processors, setup.end, setup.settings, sim)
    inputs = [*(experiment or []), *setup.microcode, *(event_table or []), *filter(None, [expect_file])]
    given = {
        "--only": only,
        "--skip": skip,
        "--experiment": experiment,
        "--event-table": event_table,
        "--soak": soak and [soak],
    }
    choice = [
        word for option, values in given.items() for each in values or () for word in (option, str(each))
    ]
    with collected(setup, plan, output, inputs, expected, max(check.soak for check in checks)) as (
        runs,
        folder,
    ):
        for each in runs:
            each.required, each.choice = required, choice
        finish(runs, folder, inputs, verbose)
