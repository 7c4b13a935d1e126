"""Bring a session up to date with its files. A good profile is never lost to a bad file."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ..analysis import with_statistic
from ..analysis.history import are_versions
from ..analysis.view import by_one_statistic
from ..model import Profile
from ..model.profile import have_same_contents
from ..views.cells import cut
from ..views.pages.change_line import change_line
from .opening import show_pair, start_on
from .reloading import Snapshot, not_opened
from .session import Session

MAX_EARLIER, _NAME_CELLS = 12, 24


@dataclass
class Update:
    message: str
    is_bad: bool = False


def _keys(profiles: Iterable[Profile]) -> list[tuple[str, int]]:
    """Each profile's file, and its place in that file."""
    counts: Counter[str] = Counter()
    keys: list[tuple[str, int]] = []
    for profile in profiles:
        counts[profile.source] += 1
        keys.append((profile.source, counts[profile.source]))
    return keys


def update(session: Session, snapshot: Snapshot, *, takes_damage: bool = False) -> Update:
    positions, viewed = session.of_files, session.current
    fresh = dict(zip(_keys(snapshot.profiles), snapshot.profiles, strict=True))
    known_errors = set(map(str, session.errors))
    changed: dict[int, Profile] = {}
    session.stale = {}
    for position, key in zip(positions, _keys(session.loaded[n] for n in positions), strict=True):
        old, new = session.loaded[position], fresh.pop(key, None)
        reason = _why_stale(old, new, snapshot)
        if reason and not (takes_damage and new):
            session.stale[position] = reason
        elif new and not have_same_contents(old, replace(new, name=old.name)):
            changed[position] = old
            _keep_earlier(session, position)
            session.put(position, new)
    # A file that is still being written shows among the errors or as cut, and takes no view.
    added = [session.add(profile) for profile in fresh.values()]
    session.errors, session.inputs = snapshot.errors, [*{*session.inputs, *snapshot.paths}]
    whole = [n for n in (*added, *changed) if not session.loaded[n].is_cut]
    newcomers = [n for n in whole if n in added or changed[n].is_cut]
    result = Update("Nothing has changed." if snapshot.is_announced else "")
    if viewed in changed:
        result.message = f"Reloaded: {_change(session, changed[viewed], viewed)}"
    elif (
        newcomers
        and viewed != newcomers[-1]
        and are_versions(session.loaded[viewed], session.loaded[newcomers[-1]])
    ):
        session.current, session.picked = newcomers[-1], None
        session.follows[session.current] = viewed
        result.message = f"New: {_change(session, session.loaded[viewed], session.current)}"
    elif changed:
        position, old = list(changed.items())[-1]
        result.message = f"Reloaded {old.name}: {_change(session, old, position)}"
    elif added:
        result.message = f"New: {session.loaded[added[-1]].name}; p lists it."
    elif unread := [error for error in snapshot.errors if str(error) not in known_errors]:
        result = Update(not_opened(unread[0]), True)
    if reason := session.stale.get(session.current):
        return Update(f"Stale: {reason}", True)
    return result


def _why_stale(old: Profile, new: Profile | None, snapshot: Snapshot) -> str | None:
    sources = {old.source, *(share.source for share in old.provenance.files)}
    for error in snapshot.errors:
        if error.source in sources and (new is None or error.source != old.source):
            return f"{cut(Path(error.source).name, _NAME_CELLS)}: {error.cause}"
    if new is None:
        return f"{Path(old.source).name} is gone, or no longer holds this profile"
    if new.is_cut and not old.is_cut:
        return f"{Path(old.source).name} is now cut off or damaged; : Reload damaged opens it"
    return None


def _keep_earlier(session: Session, position: int) -> None:
    """When there are too many, the oldest gives up its position. A cut one is not worth keeping."""
    old = session.loaded[position]
    if old.is_cut:
        return
    versions = session.earlier.setdefault(position, [])
    last = re.search(r"([0-9]+)\)$", session.loaded[versions[-1]].name) if versions else None
    kept = replace(old, name=f"{old.name} (earlier {int(last[1]) + 1 if last else 1})")
    if len(versions) < MAX_EARLIER:
        versions.append(session.add(kept))
    else:
        versions.append(versions.pop(0))
        session.put(versions[-1], kept)


def _change(session: Session, old: Profile, position: int) -> str:
    new = session.loaded[position]
    sides = [with_statistic(one, session.statistic) for one in (old, new)]
    text = change_line(*by_one_statistic(sides))
    return text if old.is_cut else f"{text}; 6 compares"


def open_more(session: Session, snapshot: Snapshot) -> tuple[str | None, Update]:
    """Add files that the user has chosen. Returns the view to show, or None if none opened."""
    asked = {one for source in snapshot.opened for one in (source, source.partition("::")[0])}
    refused = [error for error in snapshot.errors if error.source in asked]
    snapshot = snapshot._replace(errors=[one for one in snapshot.errors if one not in refused])
    failure = Update(not_opened(refused[0]), True) if refused else None
    tab, session.tab_for_side_b = session.tab_for_side_b, "Overview"
    known, viewed = len(session.loaded), session.current
    if not known:
        session.loaded, session.errors, session.inputs = (
            snapshot.profiles,
            snapshot.errors,
            snapshot.paths,
        )
        view = start_on(session, snapshot.opened) if snapshot.profiles else None
        return view, failure or Update("")
    result = update(session, snapshot)
    added = [position for position in session.of_files if position >= known]
    if len(added) == 1:
        show_pair(session, viewed, added[0])
        return tab, failure or Update("It is side B. | shows one side alone.")
    if added:
        session.current, session.is_split = added[0], False
        return "Profiles", failure or Update("")
    return None if failure else "Overview", failure or result
