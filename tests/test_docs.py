"""The docs' python and bash blocks, run as typed, on small stand-ins for the reader's files."""

import inspect
import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import keras
import numpy as np
import pytest

import keras_paf
from keras_paf import Skeleton
from keras_paf.cli import main
from keras_paf.fitting import refining, run
from keras_paf.models import loading, refiner
from tests.helpers import ROOT, SOCCER, tiny_network, write_clip

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Already done, if the tests are running.
SET_UP = re.compile(r"pip install uv && uv run (--extra dev --compile-bytecode )?")

small_refiner = partial(refiner, weights=None, patches=(2, 2), depth=1)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch, arrow_labels, photo):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("web"))
    shutil.copytree(arrow_labels.parent, "images")
    for name in ("train.json", "val.json"):
        shutil.copy(arrow_labels, name)
    write_clip(Path("walk.mp4"), [photo] * 3)
    Path("walk.gt.txt").write_text("1,1,30,90,70,200\n")
    Path("photos").mkdir()
    poses = keras_paf.predict(shutil.copy(SOCCER, "photos"))
    labels = {
        "images": [{"id": 1, "file_name": SOCCER.name}],
        "annotations": [
            {"image_id": 1, "keypoints": np.ceil(one).ravel().tolist()} for one in poses.keypoints
        ],
        "categories": [{"id": 1, "keypoints": poses.skeleton.names}],
    }
    Path("people.json").write_text(json.dumps(labels))

    # Other tests train and export the real networks.
    monkeypatch.setattr(run, "starting_model", lambda skeleton, _: (tiny_network(skeleton), 0.01))
    monkeypatch.setattr(run, "FEWEST_STEPS", 1)
    monkeypatch.setattr(keras_paf.models, "mobilenet_v2", tiny_network)
    monkeypatch.setattr(refining, "starting_refiner", lambda skeleton, _: small_refiner(skeleton))
    monkeypatch.setattr(keras_paf.models, "refiner", small_refiner)
    small = keras.applications.MobileNetV3Small  # With no download.
    monkeypatch.setattr(
        keras.applications, "MobileNetV3Small", lambda **given: small(**given | {"weights": None})
    )
    load = loading.open_network
    monkeypatch.setattr(
        loading,
        "open_network",
        lambda source: load(source) if source.value else tiny_network(poses.skeleton),
    )


@pytest.mark.parametrize(
    "page", [p for p in PAGES if re.search("```(python|bash)", p.read_text())], ids=lambda p: p.name
)
@pytest.mark.slow
def test_blocks_run(page, readers_folder):
    names = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "python":
            exec(block, names)
        elif language == "json":
            assert len(Skeleton.from_dict(json.loads(block))) > 1
        elif language == "bash":
            commands = SET_UP.sub("", block).strip().splitlines()
            for program, *arguments in map(shlex.split, commands):
                assert program == "pytest" or (program, main(arguments)) == ("keras-paf", 0)


@pytest.mark.slow
def test_the_recipe_for_many_workers_runs_as_a_script(tmp_path, photo):
    section = (ROOT / "docs/deploying.md").read_text().partition("## Many workers")[2]
    recipe = re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]
    (tmp_path / "knees.py").write_text(f"{recipe}    print([one.shape for one in angles])")
    write_clip(tmp_path / "a.mp4", [photo] * 2)
    write_clip(tmp_path / "b.mp4", [photo] * 3)
    printed = subprocess.check_output([sys.executable, "knees.py"], cwd=tmp_path, timeout=120)
    assert printed.strip() == b"[(2, 1), (3, 1)]"


def test_the_http_server_answers_photos_and_garbage():
    names, statuses = {}, []
    exec(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/deploying.md").read_text(), re.DOTALL)[1],
        names,
    )

    def post(body):
        request = {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        return json.loads(*names["app"](request, lambda status, _: statuses.append(status[:3])))

    assert len(post(SOCCER.read_bytes())["people"]) == 3
    assert "error" in post(b"words") and "error" in post(b"")
    assert statuses == ["200", "400", "400"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not heading or f"# {heading.replace('-', ' ')}\n" in linked.read_text().lower()


def test_the_api_page_names_real_things():
    first_cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    names = re.findall(r"`(.*?)`", "".join(first_cells))
    assert "predict" in names
    for name in names:
        named = eval(f"keras_paf.{name}")
        assert callable(named)
        assert named.__doc__
        # This evaluates the annotations, and fails on a name that only a type checker imports.
        for member in [named, *dict(inspect.getmembers(named)).values()]:
            if inspect.isfunction(member) or inspect.ismethod(member):
                inspect.signature(member)
