"""Facts that JSON and text reports state in the same words."""

import re

_OPTIONS = {
    "device": "--target",
    "optimization": "-O|--optimization",
    "compression": "-c|--compression",
    # The value is PROFILE@FILE; the profile picks the memory pools and the compiler's options.
    "npu_profile": "--st-neural-art",
}


def from_command(arguments: str | None) -> dict[str, str | None]:
    """The options of a stedgeai command that shape the build."""
    found = {
        key: re.search(rf"(?:^| )(?:{option})[ =](\w[\w.-]{{0,80}})", arguments or "")
        for key, option in _OPTIONS.items()
    }
    samples = re.search(r"(?:^| )(?:--valinput|-vi)[ =](\S{1,400})", arguments or "")
    options = {key: match[1] if match else None for key, match in found.items()}
    return options | {"validation_input": file_name(samples[1]) if samples else None}


def board(description: str | None) -> str | None:
    """The chip and its clock, from `stm32 family - 0x450 - STM32H743 @480/240MHz`."""
    return description.rpartition(" - ")[2] if description else None


def file_name(path: str | None) -> str | None:
    return path.replace("\\", "/").rpartition("/")[2] if path else None
