"""What a parser offers to the loader."""

from collections.abc import Callable
from dataclasses import dataclass

from ..model import Profile
from .input import Document


@dataclass(frozen=True)
class Format:
    """One toolchain's reports."""

    #: The value of `--format` and of `Profile.format`.
    name: str
    #: Whether a document is this toolchain's. It must be quick, and never raise.
    claims: Callable[[Document], bool]
    #: The document's profiles. Raises NoLayersError for a known file without layers, and
    #: InputError for one that is too damaged.
    read: Callable[[Document], list[Profile]]
    #: Complete another file's profile with this document, or return None if the two do not
    #: come from the same build.
    join: Callable[[Profile, Document], Profile | None] | None = None
    #: Whether its claim rules out the others, since its cells can quote any tool's words.
    exclusive: bool = False
