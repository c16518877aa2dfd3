"""One microcode update, of either maker."""

from typing import NamedTuple

from pmuvet.processors.signature import Signature


class Update(NamedTuple):
    data: bytes
    """As a plan carries it."""
    revision: int
    signatures: list[int]
    """EAX of CPUID leaf 1, for each processor that takes it."""

    def is_for(self, chip: Signature | None) -> bool:
        """None stands for any processor."""
        return chip is None or (chip.family, chip.model, chip.stepping) in (
            ((n >> 8 & 0xF) + (n >> 20 & 0xFF), n >> 4 & 0xF | n >> 12 & 0xF0, n & 0xF)
            for n in self.signatures
        )
