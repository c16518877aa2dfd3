"""Every check's tables in the terminal, for `--verbose` and for surveys."""

from collections.abc import Callable, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from pmuvet.base.errors import Status
from pmuvet.judge.model import Finding, JudgedCheck, JudgedTrial, Run, Verdict
from pmuvet.log.paper import PAPER
from pmuvet.log.source import hypervisor_of, is_simulated
from pmuvet.report.terminal.grids import check_tables, trial_table
from pmuvet.report.words import machine, wording
from pmuvet.report.words.companions import event_lines
from pmuvet.report.words.headlines import DEVIATING, describe_evidence
from pmuvet.report.words.remarks import remarks
from pmuvet.report.words.survey_text import survey_lines
from pmuvet.report.words.traps import SIMULATED_REFUSAL, is_refused_msr
from pmuvet.report.words.warnings import RunWarning, answer, warnings
from pmuvet.report.words.widgets import plain

_MOST_PROBLEMS = 10
_ENDINGS = {Status.EXPLAINED: "bold green", Status.UNEXPLAINED: "bold red", Status.INCOMPLETE: "bold magenta"}
STYLES = {
    Verdict.HOLDS: "bold green",
    Verdict.NOT_REPRODUCED: "bold green",
    Verdict.REPRODUCED: "bold yellow",
    Verdict.VIOLATED: "bold red",
    Verdict.CONTRADICTED: "bold red",
    Verdict.INCONCLUSIVE: "bold magenta",
    Verdict.NOT_APPLICABLE: "dim",
}


def print_run(console: Console, run: Run) -> None:
    _print_machine(console, run)
    unasked = [each for each in run.checks if not was_asked_for(each)]
    foreign = [each for each in unasked if each.check.is_foreign and "applies" not in each.check.fields]
    for check in run.checks:
        if check not in foreign:
            _print_check(console, run, check)
    if foreign:
        _heading(console, "not_applicable, being for other processors")
        _indented(console, plain(", ".join(each.check.id for each in foreign), "dim"))
    if text := wording.describe_needs(run):
        _heading(console, "Linux's workarounds")
        _indented(console, plain(text))
    if run.findings:
        _heading(console, "Findings")
    for finding in run.findings:
        _print_finding(console, run, finding)
    trials = run.trials
    sporadic = [t for t in trials if t.sporadic]
    _print_trials(
        console, "Sporadic deviations, too rare to change a verdict", sporadic, wording.describe_sporadic
    )
    _print_trials(console, "Invalid trials", [t for t in trials if t.is_invalid], wording.describe_result)
    on_simulator = is_simulated(run.boot) and not hypervisor_of(run.boot)
    if on_simulator and any(is_refused_msr(t.trial.fault) for t in trials):
        _indented(console, plain(SIMULATED_REFUSAL))
    if found := warnings(run):
        _heading(console, "Warnings")
    for warning in found:
        _indented(console, plain(warning.text, "yellow"))
    print_problems(console, run)
    print_answer(console, run, found)


def was_asked_for(judged: JudgedCheck) -> bool:
    """By `--only` or `--experiment`. Such a check is answered even where it does not apply."""
    return "asked" in judged.check.fields


def print_answer(console: Console, run: Run, found: Sequence[RunWarning]) -> None:
    console.print()
    console.print(
        plain(answer(run, found), "bold yellow" if wording.needs_care(run) else _ENDINGS[run.status])
    )


def _heading(console: Console, text: str) -> None:
    console.print()
    console.print(plain(text, "bold"))


def _indented(console: Console, content: RenderableType) -> None:
    console.print(Padding(content, (0, 0, 0, 2), expand=False))


def _print_machine(console: Console, run: Run) -> None:
    console.print(plain(wording.banner(run), "bold yellow"))
    if run.boot.runner == PAPER:
        console.print(plain(run.boot.machine.get("brand", ""), "bold"))
        return
    if run.boot.machine:
        cpu = machine.cpu(run.boot)
        keys = ("family", "model", "stepping", "microcode")
        identity = ", ".join(f"{key} {cpu[key]}" for key in keys if cpu[key] not in (None, ""))
        console.print(plain(f"{cpu['brand'] or 'Unnamed processor'}".strip(), "bold"))
        console.print(plain(f"{cpu['vendor']} {identity}"))
    facts = wording.facts(run)
    for label in filter(
        facts.__contains__,
        ("Board", "Firmware", "Date", "Runner", "Hypervisor", "Measured", "Programs", "Exercised"),
    ):
        console.print(plain(f"{label}: {facts[label]}"))
    if run.boot.microcode:
        console.print(plain(machine.describe_microcode(run.boot)))
    for core, *_ in run.boot.kinds:
        fields = core.fields
        if fields.get("driver", "none") != "none":
            console.print(plain(f"{core.label}: {fields['driver']} driver, SMT {fields.get('smt')}"))
        if fields.get("busy"):
            keeper = "Linux's" if run.boot.runner == "linux" else "the machine's"
            console.print(plain(f"Counters in {keeper} own use, and left alone: {fields['busy']}"))
    for caveat in wording.caveats(run):
        console.print(plain(caveat))
    for note in run.boot.notes:
        console.print(plain(f"Note: {note}"))


def _print_check(console: Console, run: Run, judged: JudgedCheck) -> None:
    check, decision = judged.check, judged.decision
    console.print()
    parts = [
        plain(wording.name_check(run, judged), "bold"),
        plain(decision.verdict, STYLES[decision.verdict]),
    ]
    console.print(Text("  ").join([*parts, plain(check.fields.get("title", ""), "dim")]))
    if decision.verdict in DEVIATING and decision.reason not in (headline := describe_evidence(judged)):
        _indented(console, plain(headline))
    _indented(console, plain(decision.reason))
    for remark in remarks(run, judged):
        _indented(console, plain(remark))
    if judged.analysis.text:
        _indented(console, plain(judged.analysis.text))
    for part in survey_lines(judged.survey) if judged.survey else ():
        _indented(console, part)
    for table in check_tables(judged):
        _indented(console, table)
    for line in () if judged.analysis.figures else event_lines(judged):
        _indented(console, line)


def _print_finding(console: Console, run: Run, finding: Finding) -> None:
    name = plain(wording.name_finding(finding) + wording.note_expected(run, finding), "bold red")
    _indented(console, name + plain(f"  {wording.describe_finding(finding)}"))
    trials = finding.trials if finding.value is None else [finding.smallest]
    _indented(console, trial_table(trials, describe=wording.describe_recurring))


def _print_trials(
    console: Console, heading: str, trials: Sequence[JudgedTrial], describe: Callable[[JudgedTrial], str]
) -> None:
    if trials:
        _heading(console, f"{heading}: {len(trials)}")
        _indented(console, trial_table(trials, describe=describe))


def print_problems(console: Console, run: Run) -> None:
    problems = run.boot.problems
    if problems:
        _heading(console, f"Problems in {run.log}")
    for problem in problems[:_MOST_PROBLEMS]:
        _indented(console, plain(problem, "red"))
    if len(problems) > _MOST_PROBLEMS:
        _indented(console, plain(f"and {len(problems) - _MOST_PROBLEMS} more in report.json"))
