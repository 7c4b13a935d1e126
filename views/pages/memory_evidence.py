"""What the Overview shows of the memory."""

from rich.text import Text

from ...analysis.fit import fit_of
from ...analysis.kernels import ram_by_kernels
from ...analysis.memory import peak_buffers, step_numbers, step_word, whole_ram
from ...model import Profile
from ...model.units import size_text
from .. import style
from ..cells import flowed, pad, wrapped
from ..charts.axis import Window
from ..charts.gauge import gauge_lines
from ..charts.memory.live import live_lines
from ..charts.memory.plot import Plot
from ..names import NameShortener
from ..tables.memory import buffers_table
from .page import BufferLink, Row, heading, rows

_LISTED_BUFFERS, _MAX_CHART_LINES = 5, 24


def timeline_rows(profile: Profile, width: int, height: int) -> list[Row]:
    timeline = whole_ram(profile)
    plot, peak = (
        Plot(timeline, Window.whole(len(timeline.live_bytes)), width),
        timeline.peak_steps[0],
    )
    bars = live_lines(plot, None, min(height - 2, _MAX_CHART_LINES), peak)
    axis = plot.axis(step_word(profile), step_numbers(profile).to_list(), peak)
    return rows([heading("Live RAM", width, "more on tab 4"), *bars, axis])


def total_rows(profile: Profile, width: int) -> list[Row]:
    fit = fit_of(profile)
    verdict = wrapped(fit.sentence, width) if fit and fit.word and fit.status != "pass" else []
    sizes = {name: one.value or 0 for name, one in ram_by_kernels(profile).items()}
    items = [
        Text.assemble((f"{name} ", style.QUIET), size_text(one)) for name, one in sizes.items()
    ]
    kernels = []
    if len(set(sizes.values())) > 1:
        kernels = [heading("RAM by kernels", width, "$ names a chip"), *flowed(items, width, "  ")]
    return rows([*verdict, *gauge_lines(profile, width), *kernels])


def buffer_rows(profile: Profile, width: int) -> list[Row]:
    buffers = peak_buffers(profile).head(_LISTED_BUFFERS)
    page = [Row(heading("Largest buffers at the peak", width))]
    names = NameShortener(buffers_table(profile).frame["name"].drop_nulls())
    size_width = max(len(size_text(size)) for size in buffers["size_bytes"])
    for buffer in buffers.iter_rows(named=True):
        facts = f" {buffer['dtype'] or '':>7} {size_text(buffer['size_bytes']):>{size_width}}"
        room = min(width - len(facts), 50)
        name = pad(names.shorten(buffer["name"] or "", room), room)
        page.append(Row(Text(name + facts), BufferLink(buffer["buffer"])))
    return page
