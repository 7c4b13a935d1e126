"""The explorer. Only this package imports Textual."""

from collections.abc import Sequence
from pathlib import Path

from ..model import Profile
from ..views.style import needs_ascii
from .app import Explorer
from .session import Session
from .terminal import attach_keyboard, exit_on_hangup, on_termination

__all__ = ["Explorer", "Session", "explore"]


def explore(
    profiles: Sequence[Profile],
    inputs: Sequence[Path] = (),
    errors: Sequence[str] = (),
    *,
    compare: bool = False,
    start: int = 0,
    ascii_only: bool = False,
) -> int:
    """Run the explorer until it is closed.

    It opens on the profile at `start`, or with `compare` on the first two files side by side.
    """
    attach_keyboard()
    session = Session(profiles, inputs, start, picked=(0, start) if start else None)
    compare = compare and len(profiles) > 1 and not errors
    if compare:
        others = (n for n, profile in enumerate(profiles) if profile.source != profiles[0].source)
        session.picked = (0, next(others, 1))
    more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
    app = Explorer(
        session,
        tab="Compare" if compare else "Overview",
        ascii_only=ascii_only or needs_ascii(),
        error=f"Not opened: {errors[0]}{more}" if errors else "",
    )
    on_termination(lambda code: app.exit(return_code=code))
    exit_on_hangup()
    app.run()
    return app.return_code or 0
