"""A report gets sent on, so its runs name no path outside its folder. The terminal has the paths."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pmuvet.judge.model import Run
from pmuvet.targets.options import FLAGS


def public_run(run: Run, names: Mapping[str, str]) -> Run:
    """Takes what `log_names` gives."""
    target, choice = (list(_public_options(words)) for words in (run.target, run.choice))
    return replace(run, log=names[run.log], target=target, choice=choice)


def log_names(logs: Sequence[str], folder: Path) -> dict[str, str]:
    """Files that would have the same name are numbered, in the order in which they were given."""
    names = {log: _log_name(Path(log).resolve(), folder.resolve()) or Path(log).name for log in logs}
    totals, seen = Counter(names.values()), Counter[str]()
    for log, name in names.items():
        seen[name] += 1
        if totals[name] > 1:
            names[log] = f"{name} ({seen[name]})"
    return names


def _log_name(log: Path, folder: Path) -> str | None:
    return str(log.relative_to(folder)) if log.is_relative_to(folder) else None


def _public_options(words: Sequence[str]) -> Iterator[str]:
    """The words are options, each with its value after `=` or as the next word."""
    rest = iter(words)
    for word in rest:
        flag, equals, value = word.partition("=")
        if flag in FLAGS and FLAGS[flag].kind is not bool:
            yield from (flag, FLAGS[flag].in_public(value if equals else next(rest)))
        else:
            yield word
