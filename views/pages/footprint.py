"""RAM and flash in a few words, with the verdict on a chip or a budget."""

from rich.text import Text

from ...analysis import figures, totals
from ...analysis.fit import Held, fit_of
from ...analysis.kernels import ram_by_kernels
from ...analysis.memory import budgeted_ram, ram_account, ram_word
from ...model import Profile
from ...model.units import size_text
from .. import style

_LOOKS = {"pass": style.GOOD, "fail": style.BAD, "unknown": style.CAUTION}


def fit_text(profile: Profile) -> Text:
    """`STM32N6: fits`; empty without a verdict."""
    fit = fit_of(profile)
    if fit is None or not fit.word:
        return Text()
    return Text(f"{fit.chip.name or 'Budget'}: {fit.word}", _LOOKS[fit.status])


def ram_text(profile: Profile) -> str:
    """The RAM that a budget is for. Where the kernels are not named, the range over them."""
    if not budgeted_ram(profile):
        return ""
    sizes = [int(one.value or 0) for one in ram_by_kernels(profile).values()]
    size = size_text(sum(ram_account(profile).values()))
    if profile.ram_bounds and profile.ram_bounds.most_bytes is None:
        return f"at least {size}"
    if len(set(sizes)) > 1:
        return f"~{_with_one_unit(size_text(min(sizes)), 'to', size_text(max(sizes)))}"
    is_estimate = "ram_bytes" in profile.traits.estimates and not profile.traits.separate_ram
    return f"~{size}" if is_estimate else size


def flash_text(profile: Profile) -> str:
    size = totals(profile).flash_bytes
    if size is None:
        return ""
    is_lower_bound = figures.flash(profile).standing == "at least"
    return f"at least {size_text(size)}" if is_lower_bound else size_text(size)


def _with_one_unit(first: str, word: str, second: str) -> str:
    unit = " " + second.rpartition(" ")[2]
    return f"{first.removesuffix(unit)} {word} {second}"


def size_items(profile: Profile, *, with_limits: bool = True) -> list[Text]:
    """`RAM 480 of 4,000 KiB` and `Flash 2,398 KiB`, as far as the report has them."""
    fit = fit_of(profile) if with_limits else None
    sizes = (
        (ram_word(profile), ram_text(profile), fit and fit.ram),
        ("Flash", flash_text(profile), fit and fit.flash),
    )
    return [
        Text.assemble((f"{label} ", style.HEADING), _against(text, held))
        for label, text, held in sizes
        if text
    ]


def _against(text: str, held: Held | None) -> Text:
    if held is None or held.figure.value is None:
        return Text(text)
    look = "" if held.status == "pass" else _LOOKS[held.status]
    limit = size_text(held.limit_bytes)
    return Text(f"{text} of {limit}" if " to " in text else _with_one_unit(text, "of", limit), look)


def why_not_sure_to_fit(profile: Profile) -> str:
    """A few words on what stands in the way; empty if it fits, or there is no verdict."""
    fit = fit_of(profile)
    if fit is None or not fit.word or fit.status == "pass":
        return ""
    if fit.obstacle:
        return fit.obstacle
    held = next(one for one in fit.memories if one.status == fit.status)
    if held.status == "fail" and held.spare_bytes < 0:
        return f"{held.memory} is {size_text(-held.spare_bytes)} over"
    return held.hint or f"the {held.memory} is not known"


def verdict_line(profile: Profile, width: int) -> Text:
    """One line. Where it is short of room, the sizes stay longest."""
    sizes, verdict, why = size_items(profile), fit_text(profile), why_not_sure_to_fit(profile)
    parts = [f"{name} {size_text(size)}" for name, size in ram_account(profile).items()]
    forms = [[verdict, *sizes], sizes, size_items(profile, with_limits=False)]
    if why:
        reason = Text(why, verdict.style)
        forms = [[verdict, *sizes, reason], [*sizes, reason], *forms]
    elif len(parts) > 1:
        ram = Text.assemble(sizes[0], (f" ({' + '.join(parts)})", style.QUIET))
        forms.insert(0, [verdict, ram, *sizes[1:]])
    lines = [Text("   ").join(filter(None, form)) for form in forms]
    return next((line for line in lines if line.cell_len <= width), lines[-1])
