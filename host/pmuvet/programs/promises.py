"""What the manuals promise (promises.toml)."""

import functools
import tomllib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from pmuvet.processors.catalogue import Processor

_MANUALS = {"intel": "Intel SDM, volume 3", "amd": "AMD APM, volume 2"}


class Promise(NamedTuple):
    text: str
    intel: str = ""
    amd: str = ""
    needs: str = ""
    except_cpus: Sequence[str] = ()

    def source(self, driver: str) -> str:
        return f"{_MANUALS[driver]}, {getattr(self, driver)}"


@functools.cache
def all_promises() -> dict[str, Promise]:
    rows = tomllib.loads(Path(__file__).with_name("promises.toml").read_text())
    return {name: Promise(**row) for name, row in rows.items()}


def promises_of(processor: Processor, features: Collection[str]) -> frozenset[str]:
    def is_made(promise: Promise) -> bool:
        differs = promise.except_cpus and processor.is_among(promise.except_cpus)
        return bool(getattr(promise, processor.driver)) and promise.needs in ("", *features) and not differs

    return frozenset(name for name, each in all_promises().items() if is_made(each))
