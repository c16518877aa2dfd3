"""Describes where a log came from. Only labels depend on this, never a verdict."""

from collections import Counter

from pmuvet.log.model import Boot, Fields
from pmuvet.log.paper import PAPER
from pmuvet.log.source import hypervisor_of, is_simulated, signature


def source(boot: Boot) -> str:
    if not boot.machine:
        return "unknown"
    if boot.runner == PAPER:
        return PAPER
    if is_simulated(boot):
        return "simulated"
    return "virtual" if hypervisor_of(boot) else "hardware"


def describe_source(boot: Boot) -> str:
    """The source, or for a guest such words as `KVM 6.12.43 on a simulated chip`."""
    if not (hypervisor := hypervisor_of(boot)):
        return source(boot)
    return (
        f"{hypervisor} on a simulated chip" if is_simulated(boot) else f"{source(boot)}, under {hypervisor}"
    )


def hypervisor(boot: Boot) -> dict[str, object] | None:
    """As report.json has it."""
    if not (own := hypervisor_of(boot)):
        return None
    return {
        "name": own.name,
        "version": own.version,
        "arguments": own.arguments,
        "signature": signature(boot) or None,
        "text": describe_source(boot),
    }


def describe_hypervisor(boot: Boot) -> str:
    if not (own := hypervisor_of(boot)):
        return signature(boot)
    seen = f" (signature {signature(boot)})" if signature(boot) not in ("", own.name) else ""
    arguments = f", with {' '.join(own.arguments)}" if own.arguments else ""
    return f"{own}{seen}{arguments}{', on a simulated chip' if is_simulated(boot) else ''}"


def runner(boot: Boot) -> str | None:
    return boot.runner if boot.begin else None


def describe_runner(boot: Boot) -> str:
    if boot.runner != "linux":
        return runner(boot) or ""
    paranoid = boot.machine.get("paranoid")
    text = f"linux, on Linux {boot.machine.get('linux') or 'of unknown version'}"
    return f"{text}, with perf_event_paranoid {paranoid}" if paranoid else text


def cpu(boot: Boot) -> dict[str, str | int | None]:
    machine = boot.machine
    core = boot.cores[0].fields if boot.cores else {}
    return {
        "vendor": machine.get("vendor"),
        **{key: _number(machine.get(key)) for key in ("family", "model", "stepping")},
        **{key: machine.get(key) for key in ("brand", "microcode")},
        **{key: core.get(key) for key in ("name", "label", "smt", "driver")},
    }


def processors(boot: Boot) -> tuple[int, int]:
    """Those that should have started, and those that did. Under Linux, the user chooses which to allow."""
    listed, started = (_number(boot.machine.get(key)) for key in ("cpus", "started"))
    if listed is None or started is None:
        return 0, 0
    return started if boot.runner == "linux" else listed, started


def cpu_count(boot: Boot) -> int:
    """The logical processors that the machine lists."""
    return _number(boot.machine.get("cpus")) or 0


def _named(fields: Fields, *keys: str) -> str:
    return " ".join(dict.fromkeys(filter(None, (fields.get(key, "").strip() for key in keys))))


def _describe_firmware(boot: Boot) -> str:
    fields = boot.machine
    loader = [] if boot.runner == "linux" else [fields.get("boot", "").upper(), fields.get("firmware")]
    version = _named(fields, "bios_vendor", "bios")
    if date := fields.get("bios_date"):
        version += f" of {date}"
    return ", ".join(dict.fromkeys(filter(None, [*loader, version.strip()])))


def facts(boot: Boot) -> dict[str, str]:
    """What a reader needs to know of the machine, by label."""
    if not boot.machine:
        return {}
    its, fields = cpu(boot), boot.machine
    if boot.runner == PAPER:
        return {"Processor": str(its["brand"])}
    numbers = (f"{key} {n} ({n:#x})" for key in ("family", "model") if isinstance(n := its[key], int))
    busy = ", ".join(dict.fromkeys(filter(None, (core.fields.get("busy") for core in boot.cores))))
    boards = _named(fields, "system_vendor", "system"), _named(fields, "board_vendor", "board")
    keeper = "Linux" if boot.runner == "linux" else "the firmware"
    rows = {
        "Processor": str(its["brand"] or "Unnamed processor").strip(),
        "Identity": f"{its['vendor']}, {', '.join(numbers)}, stepping {its['stepping']}",
        "Microcode": ". ".join(
            [str(its["microcode"] or "unknown"), *([describe_microcode(boot)] if boot.microcode else [])]
        ),
        "Board": "; ".join(dict.fromkeys(filter(None, boards))),
        "Firmware": _describe_firmware(boot),
        "Date": fields.get("date", "").replace("T", " "),
        "Runner": describe_runner(boot),
        "Cores": "; ".join(
            f"{core.label}, SMT {core.fields.get('smt', '?')}, {core.fields.get('driver', '?')} driver"
            for core, *_ in boot.kinds
        ),
        "Hypervisor": describe_hypervisor(boot),
        "Left alone": busy and f"counters {busy}, which {keeper} uses",
        "pmuvet": f"build {boot.begin.get('build', '?')}, plan {boot.begin.get('plan', '?')}, boot {boot.id}",
    }
    return {label: text for label, text in rows.items() if text}


def microcode(boot: Boot) -> list[dict[str, str | int | None]]:
    return [
        {"cpu": _number(fields.get("cpu")), **{key: fields.get(key) for key in ("before", "after", "result")}}
        for fields in boot.microcode
    ]


def describe_microcode(boot: Boot) -> str:
    alike = Counter((row["result"], row["before"], row["after"]) for row in microcode(boot))
    parts = (
        f"{result} on {count} of {alike.total()} threads ({before or '?'} to {after or '?'})"
        for (result, before, after), count in alike.items()
    )
    return f"Microcode update: {'; '.join(parts)}"


def _number(text: str | None) -> int | None:
    try:
        return int(text or "", 0)
    except ValueError:
        return None
