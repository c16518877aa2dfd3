"""What a plan says about the machine: its UART, its cores, and the microcode to apply."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pmuvet.base.errors import UsageError
from pmuvet.base.fields import format_numbers, parse_number, parse_numbers
from pmuvet.processors.microcode import MOST_BYTES

HOLD_SECONDS = 30
"""Long enough to photograph a screen."""


_FASTEST_BAUD = 115200
_LONGEST_WAIT = 3600
_MOST_CORES = 8192
_LONGEST_CORE_LIST = 1500
_COM_PORTS = {"com1": "0x3f8", "com2": "0x2f8", "com3": "0x3e8", "com4": "0x2e8"}
_PCI_ADDRESS = re.compile(r"(?:0000:)?([0-9a-f]{1,2}):([01]?[0-9a-f])\.([0-7])")
_UART_FORMS = "auto, none, com1 to com4, a port such as 0x2f8, mmio:ADDRESS:1|2|4 or pci:00:16.3"


@dataclass(frozen=True)
class Settings:
    uart: str | None = None
    baud: int | None = None
    listen: int = 0
    microcode: bytes = b""
    cores: str | None = None
    """As `parse_cores` gives it."""
    hold: int = 0
    """The seconds for which the result stays on the screen, unless a host has answered."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """For the log's `begin` record."""

    def __post_init__(self) -> None:
        if self.baud is not None and (self.baud < 2 or _FASTEST_BAUD % self.baud):
            raise UsageError(f"bad baud rate {self.baud}; it must divide {_FASTEST_BAUD}, as 9600 does")
        for name, seconds in ("listen", self.listen), ("hold", self.hold):
            if not 0 <= seconds <= _LONGEST_WAIT:
                raise UsageError(f"bad time to {name} {seconds}; give 0 to {_LONGEST_WAIT} seconds")
        if len(self.microcode) > MOST_BYTES:
            raise UsageError("the microcode is over 8 MiB in all; give only the files for your processors")


def parse_cores(items: Sequence[str]) -> str | None:
    """Gives the plan's form of `--cores`. A range is 4..7, or 4-7 as Linux writes it."""
    words = [item.lower().replace(" ", "").replace("-", "..") for item in items]
    if not words or "all" in words:
        return "all" if words else None
    try:
        numbers = [parse_numbers(word) for word in words]
    except ValueError:
        numbers = [[]]
    cores = sorted({number for each in numbers for number in each})
    if not all(numbers) or cores[-1] >= _MOST_CORES:
        raise UsageError(f"bad cores {','.join(items)!r}; write all, or numbers from 0 such as 0,4..7")
    if len(text := format_numbers(cores)) > _LONGEST_CORE_LIST:
        raise UsageError("the list of cores is too long for a plan; write all, or fewer")
    return text


def parse_uart(text: str) -> str:
    """Gives the plan's form of a UART's name."""
    name = text.strip().lower()
    try:
        match _COM_PORTS.get(name, name).split(":"):
            case ["auto" | "none"]:
                return name
            case [port] | ["io", port] if 0 < parse_number(port) <= 0xFFF8:
                return f"io:{parse_number(port):#x}"
            case ["mmio", address, "1" | "2" | "4" as stride] if 0 < parse_number(address) < 1 << 52:
                return f"mmio:{parse_number(address):#x}:{stride}"
            case ["pci", *rest] if found := _PCI_ADDRESS.fullmatch(":".join(rest)):
                return "pci:" + ":".join(str(int(part, 16)) for part in found.groups())
    except ValueError:
        pass
    raise UsageError(f"bad UART {text!r}; write {_UART_FORMS}")
