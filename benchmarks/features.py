"""Each feature in a new process, on a usual input and on one of ten times the size.

python -m benchmarks.features
"""

import json
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.common import DATA, one_person_clip, peak_megabytes

COMMAND = "from keras_paf.cli import main\nassert main(sys.argv[1:]) == 0"
COMMANDS = [
    "predict {photos} --json {out}/a.json",
    "predict {photos} --coco {out}/labels.json",
    "predict {photos} --draw {out}/photos",
    "predict {photos} --json {out}/b.json --no-refine",
    "evaluate {labels} {photos}",
    "predict {clip} --jsonl {out}/a.jsonl",
    "predict {clip} --jsonl {out}/b.jsonl --search-every 0",
    "predict {clip} --follow largest --deeplabcut {out}/a.csv",
    "predict {clip} --clean --angles {out}/angles.csv",
    "predict {clip} --draw {out}/clip",
    "predict {clip} --repetitions {out}/counts.csv --draw {out}/shown --show angles",
    "draw {clip} {out}/a.jsonl --out {out}/again --show angles",
    "frames {clip} {out}/varied",
    "frames {clip} {out}/unsure --model",
]
IN_PYTHON = {
    "predict on a list of the photos": "keras_paf.predict(images.find('{photos}'))",
    "Pool.map of a Predictor over them": (
        "multiprocessing.Pool(2).map(keras_paf.Predictor(), images.find('{photos}'))"
    ),
    "Tracks(track(clip))": "keras_paf.Tracks(keras_paf.track('{clip}'))",
    "Tracks.load, clean, angles and to_dataframe": (
        "tracks = keras_paf.Tracks.load('{out}/a.jsonl').clean()\n"
        "tracks.angles(), tracks.to_dataframe()"
    ),
}


def inputs(folder, times):
    """40 photos with their labels, and 150 frames, times `times`."""
    content = json.loads((DATA / "coco/val.json").read_text())
    content["images"] = content["images"][: 40 * times]
    ids = {photo["id"] for photo in content["images"]}
    content["annotations"] = [one for one in content["annotations"] if one["image_id"] in ids]
    (folder / "photos").mkdir(parents=True)
    (folder / "labels.json").write_text(json.dumps(content))
    for photo in content["images"]:
        shutil.copy(DATA / "coco/images" / photo["file_name"], folder / "photos")
    return {
        "photos": folder / "photos",
        "labels": folder / "labels.json",
        "clip": one_person_clip(folder / "clip.mp4", 150 * times),
        "out": folder / "out",
    }


def measure(code, *arguments):
    began = time.perf_counter()
    megabytes = peak_megabytes(code, *arguments)
    return f"{time.perf_counter() - began:.1f} s, {megabytes:.0f} MB"


def main(scratch):
    sizes = [inputs(scratch / str(times), times) for times in (1, 10)]
    for line in COMMANDS:
        cells = [measure(COMMAND, *line.format(**paths).split()) for paths in sizes]
        print("|", " | ".join([line, *cells]), "|", flush=True)
    for name, code in IN_PYTHON.items():
        code = f"import multiprocessing\nfrom keras_paf.media import images\n{code}"
        cells = [measure(code.format(**paths)) for paths in sizes]
        print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
