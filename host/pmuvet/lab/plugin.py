"""The pytest plugin (docs/fleets.md). Every pytest run loads it, so the rest is imported only when used."""

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pmuvet.lab.pytest_options import PASSED_ON, add_options

if TYPE_CHECKING:
    from pmuvet.lab.pytest_session import PytestSession
    from pmuvet.lab.result import Result

_PARAMETER = "pmuvet_check"
_NOTE = "pmuvet_note"
_NOTES = pytest.StashKey[list[str]]()
_KEPT = pytest.StashKey[list[str]]()
_UNMET = pytest.StashKey[bool]()


def _session(config: pytest.Config) -> "PytestSession":
    from pmuvet.lab.pytest_session import PytestSession

    return PytestSession.of(config)


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """Refuses bad options before anything is collected."""
    config = session.config
    with_labgrid = config.getoption("lg_env", None) and any("pmuvet.checks" in arg for arg in config.args)
    options = ("target", *(option.name for option in PASSED_ON))
    if with_labgrid or any(config.getoption(f"pmuvet_{name}") for name in options):
        _session(config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if _PARAMETER in metafunc.fixturenames:
        metafunc.parametrize(_PARAMETER, [check.id for check in _session(metafunc.config).checks])


@pytest.fixture(scope="session")
def pmuvet_run(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> "Result":
    """The one run of the target: its `verdicts`, `findings` and `trials(**wanted)`."""
    config = request.config
    session = _session(config)
    if session.machine is None:
        pytest.skip("no target; give one, such as --pmuvet-target sim:broadwell")
    if output := config.getoption("pmuvet_output"):
        worker = getattr(config, "workerinput", {}).get("workerid", "")
        folder = Path(config.invocation_params.dir, output, worker)
    else:
        folder = tmp_path_factory.mktemp("pmuvet")
    calls = (item.callspec.params for item in request.session.items if hasattr(item, "callspec"))
    try:
        result = session.boot({call[_PARAMETER] for call in calls if _PARAMETER in call}, folder)
    except OSError as error:
        pytest.exit(f"pmuvet: {error.filename}: {error.strerror}", pytest.ExitCode.USAGE_ERROR)
    finally:
        config.stash[_KEPT] = session.kept
    config.stash[_NOTES] = result.notes
    config.stash[_UNMET] = bool(result.unmet)
    return result


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """The first test that has the run carries its warnings, whichever tests were selected."""
    item.user_properties += [(_NOTE, note) for note in item.config.stash.get(_NOTES, [])]
    item.config.stash[_NOTES] = []


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    """An unmet requirement fails the session, even if no test that would say so was selected."""
    if session.exitstatus == pytest.ExitCode.OK and session.config.stash.get(_UNMET, False):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = [
        report
        for outcome in ("passed", "failed", "skipped", "xfailed")
        for report in terminalreporter.stats.get(outcome, [])
    ]
    listed = [getattr(report, "user_properties", ()) for report in reports]
    properties = list(map(dict, listed))
    form = "{pmuvet_check}  {verdict} ({origin})  {reason}"
    lines = [form.format_map(row) for row in properties if _PARAMETER in row]
    # Properties are what reaches this process from pytest-xdist's workers.
    lines += dict.fromkeys(value for pairs in listed for key, value in pairs if key == _NOTE)
    lines += terminalreporter.config.stash.get(_KEPT, [])
    if lines:
        terminalreporter.section("pmuvet")
    for line in lines:
        terminalreporter.line(line)
