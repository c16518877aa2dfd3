"""Gives each metric its class, from its formula on paper and from the survey of its events."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pmuvet.judge.model import Decision, Verdict
from pmuvet.judge.survey.classes import judge_events
from pmuvet.judge.survey.counted import Counted
from pmuvet.judge.survey.metric_counts import AsMeasured, OnPaper
from pmuvet.judge.survey.metric_faults import Faults, is_far
from pmuvet.judge.survey.obstacles import some_of
from pmuvet.judge.survey.top_down import Member, trees
from pmuvet.judge.survey_results import METRIC_CLASSES, JudgedEvent, JudgedMetric, Survey
from pmuvet.log.model import Check, Core
from pmuvet.metrics.answers import Answer, answer_for, share_for
from pmuvet.metrics.expressions import BadFormula, Node, spell
from pmuvet.metrics.linking import Linker
from pmuvet.metrics.model import Metric, Term, from_records
from pmuvet.metrics.tables import LIKWID
from pmuvet.processors.catalogue import find_processor


def judge_metrics(check: Check, events: Iterable[Counted], core: Core) -> tuple[Decision, Survey]:
    counted = list(events)
    of_events, survey = judge_events(check, counted, core)
    metrics, terms = from_records(check.scans.about)
    kernels, smt = check.scans.kernels, core.fields.get("smt")
    measured = AsMeasured(kernels, terms, counted, smt == "on") if smt else None
    judge = _Judge(
        metrics, OnPaper(kernels, terms, smt == "on" or _has_smt(core)), measured, survey.events, core
    )
    judged = [judge.judged(each) for each in metrics if each.is_chosen]
    own = [
        tree
        for table, family in judge.families.items()
        if measured
        for tree in trees(table, family, measured)
    ]
    return _decide(judged, of_events if counted else None), replace(survey, metrics=judged, trees=own)


def _has_smt(core: Core) -> bool:
    """Intel's list for a core with two threads has an event for when only one is active."""
    processor = find_processor(core.fields.get("name", ""))
    return bool(processor and any(name.endswith(".ONE_THREAD_ACTIVE") for name in processor.makers_events))


def _decide(metrics: Sequence[JudgedMetric], of_events: Decision | None) -> Decision:
    classes = Counter(each.category for each in metrics)
    tally = ", ".join(f"{name} {classes[name]}" for name in METRIC_CLASSES if classes[name])
    summary = f"{len(metrics)} metric{'' if len(metrics) == 1 else 's'}: {tally or 'none'}."
    verdict = Verdict.HOLDS if classes["right"] or classes["consistent"] else Verdict.NOT_APPLICABLE
    if of_events and of_events.verdict in (Verdict.VIOLATED, Verdict.INCONCLUSIVE):
        verdict, summary = of_events.verdict, f"{summary} They use {of_events.reason}"
    return Decision(Verdict.VIOLATED if classes["wrong"] else verdict, summary)


class _Judge:
    def __init__(
        self,
        metrics: Sequence[Metric],
        paper: OnPaper,
        measured: AsMeasured | None,
        events: Sequence[JudgedEvent],
        core: Core,
    ) -> None:
        self._paper, self._counts, self._terms = paper, measured or paper, paper.terms
        self._events = {each.name: each for each in events}
        self._linker = Linker(metrics, lambda name: not self._term(name).problem)
        self.families: dict[str, dict[str, Member]] = defaultdict(dict)
        for metric in metrics:
            if (share := share_for(metric.name)) and isinstance(formula := self._formula(metric), Node):
                is_estimate = any(each.event and not each.role for each in self._terms_of(formula))
                self.families[metric.table].setdefault(share.name, Member(metric, formula, is_estimate))
        # Under Linux, an idle sibling cannot be proved halted.
        knows_sibling = "os_cpus" not in core.fields
        self._faults = Faults(paper, measured, self._events, list(self.families.values()), knows_sibling)

    def _term(self, name: str) -> Term:
        return self._terms.get(name) or Term(name, problem=f"the log does not say what {name[:40]} is")

    def _terms_of(self, formula: Node) -> list[Term]:
        return list(map(self._term, sorted(formula.names)))

    def _formula(self, metric: Metric) -> Node | str:
        """Or else why it is unusable."""
        try:
            formula = self._linker.link(metric)
        except BadFormula as error:
            return str(error)
        problems = [term.problem for term in self._terms_of(formula) if term.problem]
        return f"It cannot be counted: {some_of(problems, 3)}." if problems else formula

    def judged(self, metric: Metric) -> JudgedMetric:
        answer, text = answer_for(metric.name), spell(metric.formula, metric.aliases).replace(LIKWID, "")
        judged = JudgedMetric(metric.name, metric.table, text, answer=answer.text if answer else None)
        if isinstance(formula := self._formula(metric), str):
            return replace(judged, category="unusable", evidence=formula)
        judged = replace(judged, values=self._counts.values(formula))
        if fault := next(self._faults.of(metric, formula, answer), None):
            category, evidence = "wrong", fault.text
            judged = replace(judged, fault=fault.where, misses=fault.misses)
        elif judged.values:
            category, evidence = self._sound(metric, formula, answer)
        else:
            category, evidence = "unchecked", self._why_unchecked(metric, formula, answer)
        return replace(
            judged, category=category, evidence=f"{evidence} {metric.remark}".strip().replace(LIKWID, "")
        )

    def _sound(self, metric: Metric, formula: Node, answer: Answer | None) -> tuple[str, str]:
        counts = self._counts
        how = "on paper" if counts is self._paper else "as measured"
        if not answer:
            held = (
                "It has the range and the sum of a top-down share"
                if self._faults.identities(metric, counts)
                else "It can be worked out"
            )
            return "consistent", f"{held} {how}. Its right value is not known."
        pairs = counts.compared(metric, formula, answer)
        if not any(right and not math.isnan(right) for _, right in pairs.values()):
            return "unchecked", f"No kernel that ran can show that it equals {answer.text}."
        near = [at for at, pair in pairs.items() if not is_far(*pair, answer)]
        if 2 * len(near) <= len(pairs):
            return "unchecked", f"Its counts vary too much to tell whether it equals {answer.text}."
        kernels = {counts.situations[at].kernel for at in near}
        return "right", f"It equals {answer.text} on {len(kernels)} kernels, {how}."

    def _why_unchecked(self, metric: Metric, formula: Node, answer: Answer | None) -> str:
        terms = self._terms_of(formula)
        if term := next((each for each in terms if each.obstacle), None):
            return f"{term.name} {term.obstacle}."
        if self._counts is self._paper:
            names = some_of([each.name for each in terms if each.counts in ("", "unknown")], 3)
            return f"No kernel's code decides {names or 'all that it needs'}, so it can only be measured."
        events = filter(None, (self._events.get(each.event) for each in terms))
        event = next((each for each in events if not each.readings), None)
        text = (
            f"{event.name} was not counted. {event.evidence}" if event else "Not all its events were counted."
        )
        return (
            f"{text} On paper it is right."
            if answer and self._paper.compared(metric, formula, answer)
            else text
        )
