"""What a parser offers, and what it returns. A parser reports; the assembly decides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import polars as pl

from ..model import DTYPES, LAYER_COLUMNS, Contents, Network, NoLayersError
from .faults import Fault
from .input import Document


class Origin(Enum):
    """How a part relates to the part before it in the same file."""

    #: It is a profile of its own.
    NEW_REPORT = auto()
    #: The tool may have been started again, with other settings.
    NEW_INVOCATION = auto()
    #: The same process measured the model once more.
    SAME_INVOCATION = auto()
    #: The same process gave the model other work, such as an input of another size.
    OTHER_WORK = auto()


@dataclass(frozen=True, eq=False)
class Part(Contents):
    """One section of a report, as it stands.

    A part that holds many runs leaves the measured columns out of `layers` and gives `samples`
    instead: `run`, `index`, and those columns. A layer that a run skipped has no row for that run.
    """

    faults: tuple[Fault, ...] = ()
    origin: Origin = Origin.NEW_REPORT
    #: Further figures of each run. Their means become facts.
    run_facts: Mapping[str, Sequence[float | None]] = field(
        default_factory=dict[str, Sequence[float | None]]
    )
    #: Set if run 1 is the first of its process: the fact that keeps its latency as a warm-up's.
    warm_up_fact: str = ""
    #: How many runs come before those that count. The last run always counts.
    warm_up_runs: int = 0
    #: A joined accuracy table; see `Profile.accuracy_rows`.
    accuracy_rows: "Part | None" = None
    #: False once it has been named after its file.
    has_own_name: bool = True
    #: What a join needs beside the rows, such as a log or a model's graph.
    attachment: object = None


def without_layers(attachment: object) -> Part:
    """A part that is of use only to a join."""
    columns = {column.name: DTYPES[column.kind] for column in LAYER_COLUMNS}
    return Part(pl.DataFrame(schema=columns), attachment=attachment)


class AdditionOnlyError(NoLayersError):
    """The file has no layers, but can complete another file's part. Alone, it is refused."""

    def __init__(self, cause: str, source: str = "", attachment: object = None) -> None:
        super().__init__(cause, source)
        self.attachment = attachment


class MisfitError(Exception):
    """Two parts are not of the same build. The message gives the reason."""


@dataclass(frozen=True)
class Join:
    """Two kinds of part that describe one build, and the way to make one of them."""

    is_base: Callable[[Part], bool]
    is_addition: Callable[[Part], bool]
    #: Takes the base and the addition. Returns the joined part, or raises MisfitError.
    merge: Callable[[Part, Part], Part]
    #: Whether both stay profiles of their own unless the user asks for the join.
    on_request: bool = False
    #: Whether the addition goes to every base that it fits, and not only to the nearest.
    is_shared: bool = False
    #: Whether it comes after the joins on request, as one of their bases should get it only once.
    is_last: bool = False
    #: Whether an addition looks no further if its own folder has a base.
    keeps_to_folder: bool = False


#: Gives the positions of a model's nodes by a layer's `index`, where numbers say more than names.
NodeFinder = Callable[[Part, Network], Mapping[int, Sequence[int]]]


@dataclass(frozen=True)
class Format:
    """One toolchain's reports."""

    #: Whether a document is this toolchain's. It must be quick, and never raise.
    claims: Callable[[Document], bool]
    #: Raises NoLayersError for a known file without layers, and InputError for one that is too
    #: damaged. Any other exception is reported as a bug in edgetui.
    read: Callable[[Document], list[Part]]
    #: Whether its claim rules out the others, since its cells can quote any tool's words.
    exclusive: bool = False
    #: Examples of the lines that the tool prints around its tables, with any numbers. A file that
    #: stops part of the way through such a line is cut off.
    known_lines: tuple[str, ...] = ()
    #: Tried in this order.
    joins: tuple[Join, ...] = ()
    find_nodes: NodeFinder | None = None
    #: For a runtime that plans a model's memory as `Network.arena` says. Takes the report and a
    #: part with that plan, and returns the part with what the report has measured.
    with_measured_memory: Callable[[Part, Part], Part] | None = None
    #: Whether a row's name is only its operator, so that a model's names say more.
    names_are_ops: bool = False
    #: Why a document that comes close is not claimed, and what the user can do.
    why_not: Callable[[Document], str | None] = lambda doc: None
    #: The memory that reading takes for each byte of a JSON file.
    memory_per_json_byte: int = 24
