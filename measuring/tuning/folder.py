"""The user's folder. At any moment it holds a whole best model, its recipe and all builds."""

import shutil
import signal
from collections.abc import Sequence
from pathlib import Path

from ...model import OutputError, Profile
from ...model.errors import cause_of
from ...parsers.loading.sources import TUNED_BUILDS
from ...runners.recipes.script import CALIBRATION
from ...views.writers.files import save_profiles
from ..kept import draft_in


class TunedFolder:
    def __init__(self, path: Path, suffix: str, calibration: Path) -> None:
        self.path, self.best = path, path / f"best{suffix}"
        self._calibration = calibration
        self._model: Path | None = None

    def update(self, model: Path, script: str, profiles: Sequence[Profile]) -> None:
        try:
            with draft_in(self.path) as draft:
                draft.mkdir()
                save_profiles(profiles, draft / TUNED_BUILDS)
                if model != self._model:
                    shutil.copyfile(model, draft / self.best.name)
                    (draft / "recipe.py").write_text(script, encoding="utf-8")
                if self._model is None:
                    shutil.copyfile(self._calibration, draft / CALIBRATION)
                self._put_in_place(draft)
        except OSError as error:
            raise OutputError(f"{self.path}: cannot be written: {cause_of(error)}") from error
        self._model = model

    def _put_in_place(self, draft: Path) -> None:
        """Ctrl+C waits, so that the model and its recipe never belong to two builds."""
        caught: list[int] = []
        numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        before = [signal.signal(one, lambda number, _: caught.append(number)) for one in numbers]
        try:
            for file in draft.iterdir():
                file.replace(self.path / file.name)
        finally:
            for number, handler in zip(numbers, before, strict=True):
                signal.signal(number, handler)
        for number in caught:
            signal.raise_signal(number)
