"""What a name's suffix promises, so that no output is written under another format's name."""

from pathlib import Path

from keras_paf.core.errors import InputError
from keras_paf.core.files import PathLike


def _suffixes(names: str) -> set[str]:
    return {f".{name}" for name in names.split()}


PHOTOS = _suffixes(
    "jpg jpeg jpe jfif mpo png apng webp bmp dib tif tiff avif heic heif hif ppm pgm pbm pnm"
)
VIDEOS = _suffixes(
    """mp4 m4v mov qt 3gp 3g2 f4v avi divx mkv webm mpg mpeg mpe m2v vob mts m2ts m2t ts wmv asf flv
    ogv mxf h264 264 h265 265 hevc gif"""
)
_DATA = _suffixes(
    """csv tsv json jsonl ndjson yaml yml toml xml html pdf svg xls xlsx ods h5 hdf hdf5 parquet
    feather arrow pkl pickle npy npz mat slp nwb c3d trc mot sqlite db tfrecord tfrecords record
    zip tar tgz gz bz2 xz zst"""
)
_MODELS = _suffixes(
    """keras pb onnx ort tflite litert lite task tfjs mlpackage mlmodel mlmodelc coreml engine trt
    plan pt pth pt2 pte torchscript ckpt safetensors bin openvino ncnn mnn rknn hef blob"""
)
# Any other suffix, such as that of run.2 or a temporary file, promises nothing.
FORMATS = PHOTOS | VIDEOS | _DATA | _MODELS


def require_file_name(path: PathLike | None, *suffixes: str) -> None:
    """Refuse a name that can't be that of a file with one of these suffixes."""
    if path is not None:
        _require(Path(path), f"a {suffixes[0]} file", suffixes, is_folder=False)


def require_folder_name(path: PathLike | None, wanted: str = "a folder") -> None:
    if path is not None:
        _require(Path(path), wanted, (), is_folder=True)


def _require(path: Path, wanted: str, suffixes: tuple[str, ...], is_folder: bool) -> None:
    if str(path) == "-":
        raise InputError("-: results can't go to standard output; give them a name")
    if path.is_file() if is_folder else path.is_dir():
        raise InputError(f"{path}: it is a {'file' if is_folder else 'folder'}; name {wanted}")
    if path.suffix.lower() in FORMATS.difference(suffixes) and not path.is_dir():
        raise InputError(f"{path}: this output is not {path.suffix}; name {wanted}")
