"""The `check` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from . import options
from .budget_options import budget_flags, needing_baseline, parse_limits
from .printer import Printer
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
@options.statistic
@options.page_form
@options.as_json
@options.output
@options.loading
def check(
    files: Sequence[str],
    config: str | None,
    statistic: str,
    to: str | None,
    as_json: bool,
    output: str | None,
    how: Loading,
    **given: str | None,
) -> int:
    """Check profiles against budgets. Exit 1 if one is broken, 2 if one has no answer."""
    flags = {name.replace("_", "-"): text for name, text in given.items() if text is not None}
    if config is None:
        _require_budgets(flags)
    if click.get_current_context().get_parameter_source("statistic") != ParameterSource.DEFAULT:
        flags["stat"] = statistic
    from ..views.writers.check import CheckRun, check_report
    from .budget_file import read_budget_file

    parse_limits(flags)
    budget_file = None if config is None else read_budget_file(config)
    loaded = open_sources(files, how, may_be_empty=budget_file is not None)
    checker = _Checker(loaded, how, budget_file)
    run = CheckRun([checker.check(profile, flags) for profile in loaded.profiles], checker.errors())
    printer = Printer(output, checker.paths)
    printer.write(check_report(run, printer.page_form(to, as_json), printer.width(120)))
    for one in run.checked:
        if unknown := [verdict.budget for verdict in one.verdicts if verdict.status == "unknown"]:
            cause = f"cannot answer --{', --'.join(unknown)}"
            click.echo(f"edgetui: {one.profile.source}: {cause}", err=True)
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
        self._problems: list[str] = []
        self.paths: list[Path] = [*loaded.paths, *([budget_file.path] if budget_file else [])]

    def check(self, profile: "Profile", flags: dict[str, str]) -> "Checked":
        from ..analysis import Budgets
        from ..analysis import check as check_budgets
        from ..views.writers.check import Checked

        texts = (self._file.settings_for(profile) if self._file else {}) | flags
        baseline = None
        if changes := needing_baseline(texts):
            baseline = self._baseline(profile, texts.get("baseline"), changes[0])
        statistic = texts.get("stat", "mean")
        budgets = Budgets(**parse_limits(texts), baseline=baseline, statistic=statistic)
        return Checked(profile, check_budgets(profile, budgets), budgets)

    def errors(self) -> list[str]:
        """All that keeps the run from passing, beside the budgets."""
        from ..model import UnusedModelError

        errors, file = list(self._loaded.errors), self._file
        if file is None:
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
        side = _counterpart(profile, offered, is_alone=len(self._loaded.profiles) == 1)
        if side is None and offered:
            names = ", ".join(one.name for one in offered)
            self._problems.append(
                f"baseline {source}: none of its profiles ({names}) is that of {profile.name}; "
                "pick one with FILE::NAME"
            )
        return side


def _counterpart(
    profile: "Profile", offered: Sequence["Profile"], *, is_alone: bool
) -> "Profile | None":
    """Among many profiles, none is compared with the baseline of another model."""
    from ..analysis.history import are_versions
    from ..analysis.runs import are_runs_of_one_model, pooled

    if (
        offered
        and are_runs_of_one_model(offered)
        and (is_alone or are_versions(offered[0], profile))
    ):
        return pooled(offered)
    if len(offered) == 1 and is_alone:
        return offered[0]
    return _namesake(profile, offered)


def _namesake(profile: "Profile", offered: Sequence["Profile"]) -> "Profile | None":
    same_name = [one for one in offered if one.name == profile.name]
    same_file = [one for one in offered if Path(one.source).name == Path(profile.source).name]
    return next((found[0] for found in (same_name, same_file) if len(found) == 1), None)
