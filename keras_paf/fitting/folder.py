"""A run's folder: whose it is, how far it has come, and its best model."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import keras

from keras_paf.core.atomic import clear_scratch
from keras_paf.core.errors import MALFORMED, InputError, error_context
from keras_paf.core.files import migrate, read_json, write_json
from keras_paf.core.skeleton import Skeleton
from keras_paf.core.suffixes import require_folder_name
from keras_paf.inference.model_files import RUN_MODEL, RUN_REFINER, RUN_STATE
from keras_paf.models.loading import load_model, save_model, without_optimizer

FORMAT_VERSION = 2
DATA_KEYS = ("skeleton", "records", "val")  # The part of a recipe that a later refiner shares.


class RunFolder(keras.callbacks.Callback):
    """Saves after each epoch. `run.json` is written last, so a kill leaves a whole state."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path, self.best_model = path, path / RUN_MODEL
        self._file = path / RUN_STATE
        self.state: dict[str, Any] = {}

    @contextmanager
    def claimed(self, recipe: dict[str, Any], refine: bool = False) -> Iterator[None]:
        """Take a new folder, or one in which the same recipe was cut short.

        Args:
            refine: Also take a finished run on the same data, to give it a refiner.
        """
        recipe = json.loads(json.dumps(recipe))
        require_folder_name(self.path, "a new folder for the run")
        clear_scratch(self.path)
        ours = self._file.exists() or not any(
            p.name not in (".lock", "lost+found") for p in self.path.glob("*")
        )
        if not ours:
            raise InputError(f"{self.path}: it holds other files; name a new folder for the run")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / ".lock")
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"{self.path}: another run is going on in it") from None
        try:
            self.state = {
                "format_version": FORMAT_VERSION,
                "recipe": recipe,
                "history": [],
                "finished": False,
                "refiner": None,
            }
            if self._file.exists():
                self._take_over(recipe, refine)
            yield
        finally:
            lock.release()

    @property
    def history(self) -> list[dict[str, float]]:
        return self.state["history"]

    def record(self, **changes: Any) -> None:
        self.state |= changes
        write_json(self._file, self.state, indent=2)

    def resumed_model(self) -> keras.Model | None:
        return load_model(self._checkpoint(), compile=True) if self.history else None

    def on_train_begin(self, logs: Any = None) -> None:
        self.record()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        # On a tie, as when AP is still 0, the later model is the better one.
        if all(logs["val_AP"] >= earlier["val_AP"] for earlier in self.history):
            save_model(without_optimizer(self.model), self.best_model)
        self.history.append({name: float(value) for name, value in logs.items()})
        save_model(self.model, self._checkpoint())
        self.record()
        for old in self.path.glob("checkpoint-*.keras"):
            if old != self._checkpoint():
                old.unlink()

    def _take_over(self, recipe: dict[str, Any], refine: bool) -> None:
        with error_context(self.path, *MALFORMED):
            state = migrate(read_json(self._file), FORMAT_VERSION, [_add_ending])
            if not state["history"]:  # It saved nothing, so nothing can be lost.
                return
            # Read again, a stored skeleton gains what newer releases infer from its names.
            stored = Skeleton.from_dict(state["recipe"]["skeleton"])
            state["recipe"]["skeleton"] = stored.to_dict()
            keys = DATA_KEYS if refine and state["finished"] else recipe
            if changed := [key for key in keys if recipe[key] != state["recipe"].get(key)]:
                raise InputError(
                    f"it holds a run with other {', '.join(changed)}; name a new folder"
                )
            lacks_refiner = refine and not (self.path / RUN_REFINER).exists()
            if state["finished"] and not (lacks_refiner or state.get("export_due")):
                raise InputError("it holds a finished run; name a new folder")
        self.state = state

    def _checkpoint(self) -> Path:
        return self.path / f"checkpoint-{len(self.history)}.keras"


def _add_ending(state: dict[str, Any]) -> dict[str, Any]:
    """A version 1 run was finished with its last epoch, and had no refiner."""
    finished = len(state["history"]) >= state["recipe"]["epochs"]
    return {**state, "finished": finished, "refiner": None}
