"""What `model` and `refine` stand for. `predict`, `export` and `load_model` all ask here.

Nothing is fetched unless an hf:// address is given.
"""

import functools
import os
from enum import Enum, auto
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeIs

from keras_paf.core.coco_person import has_limb_joints
from keras_paf.core.description import Description
from keras_paf.core.errors import MALFORMED, InputError, error_context, import_extra
from keras_paf.core.files import PathLike, read_json, serving_versions
from keras_paf.core.joint_names import has_joints
from keras_paf.core.refiner_description import RefinerDescription
from keras_paf.core.skeleton import Skeleton

if TYPE_CHECKING:
    import keras

type Model = PathLike | keras.Model | None
type Refine = bool | PathLike | keras.Model | None

# The default model and its refiner, which `training/bundle.py` writes.
ASSETS = Path(__file__).parent.parent / "assets"
BUNDLED_MODEL = ASSETS / "mobilenet_v2_coco.keras"
BUNDLED_NETWORKS = {name: ASSETS / f"network.{name}.onnx" for name in ("float32", "int8")}
BUNDLED_PARSER = ASSETS / "parser.onnx"
# The refiner's weights are here alone, at 8 bits. Its other forms are derived in memory.
BUNDLED_REFINER, BUNDLED_REFINER_DESCRIPTION = ASSETS / "refiner.onnx", ASSETS / "refiner.json"
# What chains those in an ONNX export, by whether it has a second pass.
BUNDLED_PIPELINES = {True: ASSETS / "pipeline.onnx", False: ASSETS / "pipeline.fast.onnx"}

# The files of a run's folder.
RUN_MODEL, RUN_REFINER, RUN_STATE = "model.keras", "refiner.keras", "run.json"
RUN_ONNX = "model.onnx"

# Of a run's folder, and of a model that Keras saved unzipped. Checkpoints and logs stay behind.
HUB_FILES = [RUN_MODEL, RUN_REFINER, RUN_STATE, RUN_ONNX]
HUB_FILES += ["config.json", "metadata.json", "model.weights.h5"]


class Kind(Enum):
    BUNDLED = auto()
    LIVE = auto()  # A Keras model in memory.
    KERAS = auto()  # A file, or the folder that `model.save(zipped=False)` writes.
    ONNX = auto()  # Our export, or as a refiner, a published model or its zip.
    SAVED_MODEL = auto()


class Source(NamedTuple):
    """A network or a refiner, found but not opened.

    Attributes:
        value: Its path, or the live model.
        revision: Changes when its file does, so that no cache of sources goes stale.
    """

    kind: Kind
    value: Any = None
    revision: object = None


BUNDLED = Source(Kind.BUNDLED)


class Choice(NamedTuple):
    """A network, and what is known of its refiner before it is opened.

    Attributes:
        refine: Whether there is to be a second pass. None leaves that to the network.
        refiner: The one that the user named, or else a run's own.
        is_named: Such a refiner adds its further joints to the results.
    """

    network: Source
    refine: bool | None
    refiner: Source | None = None
    is_named: bool = False

    def refiner_after(self, description: Description) -> Source | None:
        """The refiner for a network that does not hold one."""
        is_refined = description.refining.by_default if self.refine is None else self.refine
        return self.refiner or BUNDLED if is_refined else None


def resolve(model: Model, refine: Refine, onnx_will_do: bool = False) -> Choice:
    """Find a model's files, and its refiner's.

    Args:
        onnx_will_do: Take a run's ONNX file if its .keras ones can't be opened here.
    """
    network = locate(model, onnx_will_do)
    if refine is not None and not isinstance(refine, bool):
        if not _is_path(refine) and not hasattr(refine, "layers"):
            raise InputError(f"refine must be True, False or a refiner, not {refine!r}")
        return Choice(network, True, locate(refine), is_named=True)
    is_run = network.kind is Kind.KERAS and Path(local(model), RUN_MODEL).is_file()  # type: ignore[arg-type]
    if is_run and refine is not False:
        refiner = network.value.with_name(RUN_REFINER)
        if refiner.is_file() and (refine or _helped(refiner.with_name(RUN_STATE))):
            return Choice(network, True, locate(refiner))
    return Choice(network, refine)


def locate(given: Model, onnx_will_do: bool = False) -> Source:
    """One network or refiner. A run stands for its model, and a serving folder for its newest."""
    if given is None:
        return BUNDLED
    if not _is_path(given):
        if not hasattr(given, "layers"):
            raise InputError(f"model must be a path or a Keras model, not {type(given).__name__}")
        return Source(Kind.LIVE, given)
    path = Path(local(given))
    with error_context(given):
        can_open_run = (path / RUN_MODEL).is_file() and find_spec("tensorflow")
        if onnx_will_do and not can_open_run and (path / RUN_ONNX).is_file():
            path /= RUN_ONNX
        elif (path / RUN_MODEL).is_file():
            path /= RUN_MODEL
        elif versions := serving_versions(path):
            path = versions[max(versions)]
        weights = path / "model.weights.h5"  # Of an unzipped model, whose folder does not change.
        status = (weights if weights.is_file() else path).stat()
        if path.suffix.lower() == ".tflite":
            raise InputError("it is for LiteRT's interpreter; use the .keras or .onnx file")
    kind = Kind.KERAS if path.is_file() or (path / "config.json").is_file() else Kind.SAVED_MODEL
    if path.suffix.lower() in (".onnx", ".zip"):
        kind = Kind.ONNX
    return Source(kind, path.absolute(), (status.st_ino, status.st_mtime_ns, status.st_size))


@functools.lru_cache(maxsize=8)
def refined_skeleton(model: Skeleton, refiner: Skeleton, adds_joints: bool) -> Skeleton:
    """The results' joints. One must have the other's, or both must have a person's limbs."""
    both_human = has_limb_joints(model.names) and has_limb_joints(refiner.names)
    nested = has_joints(model.names, refiner.names) or has_joints(refiner.names, model.names)
    if not both_human and not nested:
        raise InputError(
            "the refiner is for other joints than the model's. Train one for this skeleton with "
            "`keras-paf train RECORDS --out RUN --refine`, and pass RUN as the model"
        )
    return model.extended(refiner) if adds_joints else model


@functools.cache
def bundled_refiner_description() -> RefinerDescription:
    return RefinerDescription.from_json(BUNDLED_REFINER_DESCRIPTION.read_bytes())


def portable[Given](given: Given) -> Given | Path:
    """For another process, which may have another working folder."""
    return Path(given).absolute() if _is_path(given) and not is_address(given) else given


def _is_path(given: object) -> TypeIs[PathLike]:
    return isinstance(given, str | os.PathLike)


def _helped(state: Path) -> bool:
    """Whether a run's refiner raised its validation AP."""
    if not state.is_file():
        return True
    with error_context(state, *MALFORMED):
        return (read_json(state).get("refiner") or {}).get("in_use", True)


def is_address(given: object) -> bool:
    return isinstance(given, str) and given.startswith("hf://")


def local[Given](given: Given) -> Given | Path:
    """For hf://owner/name[@revision][/file], its copy on this machine. Anything else is kept."""
    return _download(str(given)) if is_address(given) else given


@functools.cache  # `predict` asks on every call.
def _download(address: str) -> Path:
    hub = import_extra("huggingface_hub", "hub")
    with error_context(address, Exception):  # Its errors share no narrower base.
        parts = hub.parse_hf_uri(address)
        if parts.is_bucket:
            raise InputError("it is a bucket; download the file, and pass its path")
        place = {"repo_id": parts.id, "repo_type": parts.type, "revision": parts.revision}
        if parts.path_in_repo:
            return Path(hub.hf_hub_download(filename=parts.path_in_repo, **place))
        folder = Path(hub.snapshot_download(allow_patterns=HUB_FILES, **place))
        if not any(folder.glob("model.*")):
            raise InputError("it has no model.keras or model.onnx; add the file's name to it")
        return folder
