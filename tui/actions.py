"""Every action of the explorer. The keys, the footer, the help and the palette come from here.

A key belongs to one action, and an action without a key is found in the palette. A pane says which
actions it has, by binding each to a function.
"""

from collections.abc import Callable
from typing import NamedTuple

TABS = ("Overview", "Layers", "Groups", "Memory", "Accuracy", "Compare", "Graph")


class Action(NamedTuple):
    #: Characters or Textual's key names, with spaces between. The first is the one shown.
    keys: str
    #: The word in the footer.
    label: str
    help: str


MOVES = {
    "down": Action("down j", "Down", "the next row"),
    "up": Action("up k", "Up", "the previous row"),
    "page-down": Action("pagedown ctrl+f", "Page down", "a page further"),
    "page-up": Action("pageup ctrl+b", "Page up", "a page back"),
    "first": Action("g home", "First", "the first row"),
    "last": Action("G end", "Last", "the last row"),
}
ACTIONS = MOVES | {
    "left": Action("left h", "Left", "move the cursor left, in the columns or in a timeline"),
    "right": Action("right l", "Right", "move the cursor right"),
    "open": Action("enter", "Open", "open the row"),
    "back": Action("escape backspace", "Back", "clear the filter, or go back; never quits"),
    "other-pane": Action("tab shift+tab", "Other pane", "move to the other pane"),
    # Tables.
    "sort": Action("s", "Sort", "sort by the underlined column; again reverses"),
    "filter": Action("/", "Filter", "filter as you type"),
    "fallbacks": Action("c", "Fallbacks", "only fallbacks, or all rows again"),
    "next": Action("n", "Next", "the next fallback, match or open row"),
    "previous": Action("N", "Previous", "the previous one"),
    "mark": Action("space", "Mark", "mark the row, to add up, compare, plan or export"),
    "columns": Action("v", "Columns", "choose columns"),
    "next-table": Action("b", "Table", "the next table of this screen"),
    "copy": Action("y", "Copy", "copy the row or the text to paste"),
    "export": Action("e", "Export", "export what is shown, or the marked rows"),
    # Trees and charts.
    "more": Action("+ =", "Zoom", "more detail: zoom in, or unfold the module"),
    "less": Action("-", "Zoom out", "less detail: zoom out, or fold the module"),
    "jump": Action("t", "Worst", "go to the worst place in the chart"),
    "chart": Action("M", "Chart", "the next chart of this screen"),
    "to-input": Action("[", "Input", "follow an edge to an input"),
    "to-output": Action("]", "Output", "follow an edge to an output"),
    # Answers.
    "plan": Action("P", "Plan", "plan what to change"),
    "budget": Action("$", "Budget", "name a chip, or set a limit on RAM, flash or time"),
    "facts": Action("f", "Facts", "exact totals, device, versions, and what the report lacks"),
    # Profiles.
    "split": Action("|", "Split", "two profiles side by side, or one again"),
    "measure": Action("m", "Measure", "the next measure: time, cycles, MACs, RAM and so on"),
    "profiles": Action("p", "Builds", "list the builds"),
    "open-file": Action("F", "Open file", "open another file"),
    "reload": Action("r", "Reload", "read the files again"),
    **{tab: Action(str(n), tab, f"the {tab} tab") for n, tab in enumerate(TABS, 1)},
    "redraw": Action("ctrl+l", "Redraw", "draw the screen again"),
    "palette": Action(":", "More", "find any action by its name"),
    "help": Action("?", "Help", "the keys, the columns and the filters"),
    "quit": Action("q", "Quit", "quit; so does Ctrl+C, and Ctrl+Z suspends"),
    # Only in the palette.
    "all-columns": Action("", "All columns", "show all columns"),
    "reset-columns": Action("", "Reset columns", "let the width choose the columns"),
    "panel": Action("", "Panel", "hide or show the panel at the right"),
    "fold-all": Action("", "Fold all", "fold all modules, or unfold all"),
    "all-buffers": Action("", "All buffers", "list all buffers, or only the live ones"),
    "pools": Action("", "Pools", "list the pools, with RAM and flash by part"),
    "layer": Action("", "Layer details", "details of the layer at the chart's cursor"),
    "locate": Action("", "Locate", "show it in the graph or the memory timeline"),
    "export-timeline": Action("", "Export timeline", "export the live bytes at each step"),
    "export-buffers": Action("", "Export buffers", "export the buffers of all pools"),
    "undo": Action("", "Undo", "take back the last step of the plan"),
    "write-model": Action("", "Write model", "write the smaller .tflite model, and open it as B"),
    "side-a": Action("", "Pick A", "choose the profile of side A"),
    "side-b": Action("", "Pick B", "choose the profile of side B"),
    "swap": Action("", "Swap", "swap A and B"),
    "previous-profile": Action("", "Previous profile", "the previous profile, on this side"),
    "next-profile": Action("", "Next profile", "the next profile, on this side"),
    "save": Action("", "Save", "save the profiles whole, as an .edgetui file"),
    "reload-damaged": Action("", "Reload damaged", "read the files again, also damaged ones"),
}


class Key(NamedTuple):
    """An action with its function.

    One without an id answers a question, such as `y` for yes, or is a choice in the palette.
    """

    names: str
    run: Callable[[], object]
    label: str = ""
    help: str = ""
    id: str = ""
    in_footer: bool = True


def bind(id: str, run: Callable[[], object], label: str = "", help: str = "") -> Key:
    """An action for the footer. A pane can say more exactly what it does there."""
    action = ACTIONS[id]
    return Key(action.keys, run, label or action.label, help or action.help, id, bool(action.keys))


def choice(label: str, run: Callable[[], object], help: str = "") -> Key:
    """One of several like entries of the palette, such as a measure."""
    return Key("", run, label, help, in_footer=False)


def bind_quietly(id: str, run: Callable[[], object], label: str = "", help: str = "") -> Key:
    """An action that only the help and the palette list."""
    return bind(id, run, label, help)._replace(in_footer=False)


def moving_keys(move: Callable[[int], object], page: Callable[[int], object]) -> list[Key]:
    far = 10**9
    return [
        bind_quietly("down", lambda: move(1)),
        bind_quietly("up", lambda: move(-1)),
        bind_quietly("page-down", lambda: page(1)),
        bind_quietly("page-up", lambda: page(-1)),
        bind_quietly("first", lambda: move(-far)),
        bind_quietly("last", lambda: move(far)),
    ]


def merged(*lists: list[Key]) -> list[Key]:
    """Of several keys for one action, the first counts."""
    first: dict[str, Key] = {}
    for key in (key for keys in lists for key in keys):
        first.setdefault(key.id or key.label, key)
    return list(first.values())


_WORDS = {
    "enter": "Enter",
    "escape": "Esc",
    "space": "Space",
    "tab": "Tab",
    "ctrl+l": "Ctrl+L",
    "left": "h",
    "right": "l",
}
_SIGNS = _WORDS | {"enter": "⏎", "left": "←→", "right": "→"}


def key_name(key: Key, *, signs: bool = False) -> str:
    """How a key is written. Among signs, the left arrow stands for the right one too."""
    first = next(iter(key.names.split()), "")
    return (_SIGNS if signs else _WORDS).get(first, first)
