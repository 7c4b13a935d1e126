"""Cut a text into builds, each a node table with the part of the log that belongs to it."""

from bisect import bisect_left, bisect_right
from itertools import groupby

from ...model import Profile
from ..input import Document
from ..tables import merge_runs
from . import compile_table, mapper_table
from .facts import ESTIMATE, with_facts

_LAUNCH = r"^\s*Start hb_(?:mapper|compile)"
_EARLY_STEP = (
    rf"{_LAUNCH}|Start to Horizon NN|Start to compile the model with march|Compile submodel"
)


def read(doc: Document) -> list[Profile]:
    def positions(pattern: str) -> list[int]:
        return doc.frame["text"].str.contains(pattern).arg_true().to_list()

    bordered = set(positions(compile_table.HEADER))
    headers = sorted({*bordered, *positions(mapper_table.HEADER)})
    if not headers:
        return []
    launches, steps = positions(_LAUNCH), positions(_EARLY_STEP)
    # hb_mapper prints its estimates before its table, so one after it is the next build's.
    steps_or_estimates = sorted({*steps, *positions(ESTIMATE)})
    profiles: list[Profile] = []
    start = 0
    for header, following in zip(headers, [*headers[1:], doc.frame.height], strict=True):
        # A log that is appended to may begin with builds that failed.
        start = max([start, *launches[: bisect_left(launches, header)][-1:]])
        marks = steps if header in bordered else steps_or_estimates
        after = bisect_right(marks, header)
        stop = min([following, *marks[after : after + 1]])
        if header in bordered:
            table = compile_table.read(doc.lines[header:stop])
        else:
            in_log = bisect_left(marks, start) < bisect_left(marks, header)
            table = mapper_table.read(doc.lines[header:stop], in_log=in_log)
        if table.rows:
            profiles.append(with_facts(table.profile(), doc.lines[start:stop]))
        start = stop
    # Two builds of one model with other calibrations have the same nodes, but are not two runs.
    alike = groupby(profiles, _results)
    return [profile for _, group in alike for profile in merge_runs(list(group))]


def _results(profile: Profile) -> object:
    figures = profile.layers.select("cosine", "threshold", "dtype").rows()
    return figures, profile.outputs, profile.latency_us
