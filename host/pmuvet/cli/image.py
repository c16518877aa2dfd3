"""`pmuvet image`."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from pmuvet.base.errors import UsageError
from pmuvet.cli.options import FIRST_SEED, Seed, takes
from pmuvet.image.logs import find_streams
from pmuvet.image.signing import Signer
from pmuvet.image.write import FORMATS, write_image
from pmuvet.log.reader import read_log
from pmuvet.plan.checks import CheckFile
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.fitting import fit_check
from pmuvet.plan.settings import HOLD_SECONDS, parse_uart
from pmuvet.programs.one_way import stick_checks
from pmuvet.programs.pmu import NEEDS_STICK, read_pmus
from pmuvet.report.folder.files import refuse_to_overwrite
from pmuvet.report.words.widgets import plain
from pmuvet.run.selection import read_settings, select
from pmuvet.targets.options import OPTIONS, RunOptions


@takes(("only", "skip", "experiment", "event_table", "soak", "end", "microcode", "cores"))
def image(
    options: RunOptions,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The image to write.")],
    form: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help=f"{', '.join(FORMATS)}. By default gpt, or as FILE ends: .iso, .efi.",
        ),
    ] = None,
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="Sign for Secure Boot (PEM).")] = None,
    cert: Annotated[Path | None, typer.Option(metavar="FILE", help="The key's certificate (PEM).")] = None,
    uart: Annotated[
        str, typer.Option(metavar="PORT", help="auto, none, com2, 0x2f8, mmio:ADDRESS:STRIDE or pci:00:16.3.")
    ] = "auto",
    baud: Annotated[int | None, typer.Option(metavar="N", help="The UART's speed.")] = None,
    listen: Annotated[int, typer.Option(metavar="SECONDS", help="Wait for a plan from the host.")] = 3,
    hold: Annotated[
        int | None,
        typer.Option(metavar="SECONDS", help=f"Keep the result on the screen; {HOLD_SECONDS} by default."),
    ] = None,
    programs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Run N generated programs instead.")
    ] = None,
    seed: Seed = None,
    like: Annotated[
        Path | None,
        typer.Option(metavar="LOG", help="Generate the programs for the machine that made this log."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that holds logs, or is not pmuvet's image.")
    ] = False,
) -> None:
    """Write the USB image, a file for network boot or GRUB, or the runner for another Linux machine."""
    if form == "linux":
        port = None if uart == "auto" else uart
        own = {"key": key, "cert": cert, "uart": port, "baud": baud, "hold": hold}
        for name, value in {"end": options.end, "microcode": options.microcode or None, **own}.items():
            if value is not None:
                raise UsageError(f"--{name} is for the stick, not for --format linux")
    OPTIONS["end"].check(options.end)
    if (key is None) != (cert is None):
        raise UsageError("signing needs both --key and --cert")
    if form is None:
        form = {".iso": "iso", ".efi": "efi"}.get(output.suffix.lower(), "gpt")
    if key and form == "multiboot":
        raise UsageError("--key and --cert are for UEFI, not for --format multiboot")
    if hold is None:
        hold = 0 if form == "linux" else HOLD_SECONDS
    settings = replace(read_settings(options), uart=parse_uart(uart), baud=baud, listen=listen, hold=hold)
    chosen = select(options)
    checks = _programs(options, form, programs, seed, like) or chosen.checks
    plan = compile_plan(checks, chosen.processors, options.ending, settings)
    kernels = [path for check in chosen.experiments for path in _kernel_files(check)]
    inputs = [*options.inputs, *kernels, *filter(None, (key, cert))]
    refuse_to_overwrite([output], inputs, "image", "file")
    output.parent.mkdir(parents=True, exist_ok=True)
    if saved := write_image(output, plan, form, Signer(key, cert) if key and cert else None, force):
        Console().print(plain(f"Saved the logs of the earlier image in {saved}"), soft_wrap=True)
    for check in chosen.own:
        fits = fit_check(check, chosen.processors)
        cpus = (f"{cpu} (in part)" if fit.refusals else cpu for cpu, fit in fits.items() if fit.groups)
        Console().print(plain(f"{check.id} runs on: {', '.join(cpus)}"))
    Console().print(plain(f"Wrote {output}"), soft_wrap=True)


def _programs(
    options: RunOptions, form: str, number: int | None, seed: int | None, like: Path | None
) -> list[CheckFile]:
    if number is None:
        if like or seed is not None:
            raise UsageError(f"{'--like' if like else '--seed'} is for --programs")
        return []
    if form == "linux":
        raise UsageError(NEEDS_STICK)
    for name in options.given().keys() & {"only", "skip", "experiment", "soak"}:
        raise UsageError(f"{OPTIONS[name].flag} is not for --programs")
    if not like:
        raise UsageError(
            "--programs needs --like LOG: any earlier run of that machine, which tells its counters"
        )
    boots = [boot for log in find_streams(like) for boot in read_log(log.chunks) if boot.cores]
    if not boots:
        raise UsageError(f"{like} has no run that reached a core")
    return stick_checks(read_pmus(boots[-1]), number, FIRST_SEED if seed is None else seed)


def _kernel_files(check: CheckFile) -> Iterator[Path]:
    """Any text in an experiment may be the path of a kernel's source."""

    def texts(value: object) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                yield from texts(item)

    paths = (check.file.path.parent / text.replace("\\", "/") for text in texts(check.file.values))
    return filter(os.path.isfile, paths) if check.own_kernels else iter(())
