"""The `check` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from . import options
from .budget_options import bound_texts, budget_flags, needing_baseline, parse_limits
from .printer import Printer, tell
from .sources import Loading, open_sources

if TYPE_CHECKING:
    from ..model import Profile
    from ..parsers import Loaded
    from ..views.writers.check import Checked
    from .budget_file import BudgetFile


@click.command()
@options.files
@click.option(
    "--config",
    type=options.SOURCE,
    metavar="FILE",
    help="A TOML file with budgets by name pattern.",
)
@budget_flags
@click.option(
    "--baseline",
    type=options.SOURCE,
    metavar="FILE",
    help="The report or folder to compare with.",
)
@click.option(
    "--stat",
    "statistic",
    type=click.Choice(options.RUN_STATISTICS),
    default="mean",
    help="Which statistic of whole runs the budgets on time judge. Default: mean.",
)
@click.option(
    "--measure", metavar="COLUMN", help="What --max-regression compares. Default: the time."
)
@click.option(
    "--to",
    type=click.Choice(["table", "md", "json", "junit"], case_sensitive=False),
    help="Output form: md for a pull request, junit for CI. The ending of -o also chooses it.",
)
@options.as_json
@options.output
@options.loading
def check(
    files: Sequence[str],
    config: str | None,
    statistic: str,
    measure: str | None,
    maxima: Sequence[str],
    minima: Sequence[str],
    to: str | None,
    as_json: bool,
    output: str | None,
    how: Loading,
    **given: str | None,
) -> int:
    """Check profiles against budgets. Exit 1 if one is broken, 2 if one has no answer."""
    flags = {name.replace("_", "-"): text for name, text in given.items() if text is not None}
    flags |= bound_texts("max", maxima) | bound_texts("min", minima)
    if config is None:
        _require_budgets(flags)
    if click.get_current_context().get_parameter_source("statistic") != ParameterSource.DEFAULT:
        flags["stat"] = statistic
    if measure:
        flags["measure"] = measure
    from ..views.writers.check import CheckRun, check_report
    from .budget_file import read_budget_file

    parse_limits(flags)
    budget_file = None if config is None else read_budget_file(config)
    if budget_file:
        how = how._replace(layouts=(*how.layouts, *budget_file.layouts))
    loaded = open_sources(files, how, may_be_empty=budget_file is not None)
    checker = _Checker(loaded, how, budget_file)
    run = CheckRun([checker.check(profile, flags) for profile in loaded.profiles], checker.errors())
    printer = Printer(output, checker.paths)
    if to is None and (output or "").lower().endswith(".xml"):
        to = "junit"
    printer.write(check_report(run, printer.page_form(to, as_json), printer.width(120)))
    for one in run.checked:
        if unknown := [verdict.budget for verdict in one.verdicts if verdict.status == "unknown"]:
            cause = f"cannot answer --{', --'.join(unknown)}"
            tell(f"{one.profile.source}: {cause}")
    return {"pass": 0, "fail": 1, "unknown": 2}[run.status]


def _require_budgets(flags: dict[str, str]) -> None:
    if ("baseline" in flags) != bool(needing_baseline(flags)):
        flag = next(iter(needing_baseline(flags)), "max-regression")
        raise click.UsageError(f"--baseline and --{flag} go together.")
    if not flags:
        raise click.UsageError("Give at least one budget, such as --max-latency 30ms.")


class _Checker:
    def __init__(self, loaded: "Loaded", how: Loading, budget_file: "BudgetFile | None") -> None:
        self._loaded, self._how, self._file = loaded, how, budget_file
        self._baselines: dict[str, Loaded] = {}
        self._pools: dict[tuple[Profile, ...], Profile | None] = {}
        self._problems: list[str] = []
        self.paths: list[Path] = [*loaded.paths, *([budget_file.path] if budget_file else [])]

    def check(self, profile: "Profile", flags: dict[str, str]) -> "Checked":
        from ..analysis import Budgets, with_measure
        from ..analysis import check as check_budgets
        from ..views.writers.check import Checked

        texts = (self._file.settings_for(profile) if self._file else {}) | flags
        baseline = None
        if changes := needing_baseline(texts):
            baseline = self._baseline(profile, texts.get("baseline"), changes[0])
        statistic = texts.get("stat", "mean")
        if measure := texts.get("measure"):
            profile = with_measure(profile, measure)
            baseline = baseline and with_measure(baseline, measure)
        budgets = Budgets(**parse_limits(texts), baseline=baseline, statistic=statistic)
        return Checked(profile, check_budgets(profile, budgets), budgets)

    def errors(self) -> list[str]:
        """All that keeps the run from passing, beside the budgets."""
        from ..model import EmptyFileError, UnusedModelError

        errors, file = list(self._loaded.errors), self._file
        if file is None:
            errors += (one for one in self._loaded.skipped if isinstance(one, EmptyFileError))
            return [*map(str, errors), *self._problems]
        errors += (one for one in self._loaded.skipped if not isinstance(one, UnusedModelError))
        unreadable = [str(error) for error in errors if not file.ignores(error.source)]
        unmatched = file.unmatched(self._loaded.profiles)
        missing = [f"{file.path}: no report matches {pattern!r}" for pattern in unmatched]
        return [*unreadable, *missing, *self._problems]

    def _baseline(self, profile: "Profile", source: str | None, budget: str) -> "Profile | None":
        if source is None:
            self._problems.append(f"{profile.source}: {budget} needs a baseline")
            return None
        if source not in self._baselines:
            how = self._how._replace(model=None)
            self._baselines[source] = open_sources([source], how, may_be_empty=True)
            self.paths += self._baselines[source].paths
            self._problems += (f"baseline {error}" for error in self._baselines[source].errors)
        offered = self._baselines[source].profiles
        if Path(source).is_dir() and offered:
            offered = _others(profile, offered)
            if not offered:
                self._problems.append(f"baseline {source}: holds only {profile.source} itself")
        side = self._counterpart(profile, offered)
        if side is None and offered:
            names = ", ".join(one.name for one in offered)
            self._problems.append(
                f"baseline {source}: none of its profiles ({names}) is that of {profile.name}; "
                "pick one with FILE::NAME"
            )
        return side

    def _counterpart(self, profile: "Profile", offered: Sequence["Profile"]) -> "Profile | None":
        """No profile is compared with another phase, nor among many with another model."""
        from ..analysis.history import are_versions
        from ..analysis.phases import are_phases, same_phase
        from ..analysis.runs import are_runs_of_one_model, pooled

        checked = self._loaded.profiles
        is_alone = len(checked) == 1 or are_phases(checked)
        if len(checked) > 1 or len(offered) > 1:
            offered = same_phase(profile, offered)
        key = tuple(offered)
        if key not in self._pools:
            is_one_model = len(key) == 1 or (len(key) > 1 and are_runs_of_one_model(key))
            self._pools[key] = pooled(key) if is_one_model else None
        pool = self._pools[key]
        if pool and (is_alone or (pool.cost_is_speed and are_versions(offered[0], profile))):
            return pool
        return _namesake(profile, offered)


def _others(profile: "Profile", folder: Sequence["Profile"]) -> list["Profile"]:
    """A folder without the report itself. A copy of it counts only if nothing else is there."""
    from ..analysis.runs import are_runs_of_one_model, without_reports

    is_file = Path(profile.source).is_file()
    others = [one for one in folder if not (is_file and Path(one.source).samefile(profile.source))]
    different = without_reports(others, [profile])
    has_reruns = any(are_runs_of_one_model([profile, one]) for one in different)
    return different if has_reruns else others


def _namesake(profile: "Profile", offered: Sequence["Profile"]) -> "Profile | None":
    same_name = [one for one in offered if one.name == profile.name]
    same_file = [one for one in offered if Path(one.source).name == Path(profile.source).name]
    return next((found[0] for found in (same_name, same_file) if len(found) == 1), None)
