"""A chip: its memories, its clocks and its NPU. A plain budget is a chip without a name."""

from dataclasses import dataclass, replace
from typing import NamedTuple


class Bank(NamedTuple):
    """RAM at adjacent addresses. An arena must lie in one bank."""

    name: str
    size_bytes: int


@dataclass(frozen=True)
class Npu:
    cores: int = 1
    #: Of one core, in int8.
    macs_per_cycle: int | None = None
    clock_hz: float | None = None
    #: How to hold it at its highest clock.
    raise_clock: str = ""


@dataclass(frozen=True)
class Chip:
    """None, or an empty value, where the chip's file does not say."""

    name: str = ""
    #: One of KERNELS.
    kernels: str | None = None
    #: The largest first.
    banks: tuple[Bank, ...] = ()
    #: The RAM that the application needs for itself.
    reserve_bytes: int = 0
    flash_bytes: int | None = None
    clock_hz: float | None = None
    npu: Npu | None = None
    #: The parts with less memory that go by the same name.
    smaller_parts: "tuple[Chip, ...]" = ()
    is_shipped: bool = False
    #: Where each figure comes from, by its key.
    sources: tuple[tuple[str, str], ...] = ()

    @property
    def ram_bytes(self) -> int:
        return sum(bank.size_bytes for bank in self.banks)

    def with_budgets(self, ram_bytes: int | None, flash_bytes: int | None) -> "Chip":
        """These sizes take the place of the chip's own."""
        parts = tuple(one.with_budgets(ram_bytes, flash_bytes) for one in self.smaller_parts)
        chip = replace(self, flash_bytes=flash_bytes or self.flash_bytes, smaller_parts=parts)
        if ram_bytes is None:
            return chip
        return replace(chip, banks=(Bank("RAM", ram_bytes),), reserve_bytes=0)


class Target(NamedTuple):
    """What the user has said of the board."""

    chip: Chip | None = None
    #: In place of the chip's own.
    kernels: str | None = None
    #: The longest that an inference may take.
    latency_us: float | None = None

    @property
    def named_kernels(self) -> str | None:
        return self.kernels or (self.chip.kernels if self.chip else None)

    def with_budgets(self, ram_bytes: int | None, flash_bytes: int | None) -> "Target":
        """A budget is a chip without a name, or takes the place of the chip's own size."""
        return self._replace(chip=(self.chip or Chip()).with_budgets(ram_bytes, flash_bytes))


NO_TARGET = Target()
