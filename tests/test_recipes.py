"""The scripts in training/ and examples/."""

import importlib

import cv2
import numpy as np
import pytest
from safetensors.numpy import save_file

import keras_paf
from keras_paf import labels, models
from keras_paf.core.refiner_description import LookConfig
from keras_paf.labels.types import Individual
from tests.helpers import ROOT, SOCCER, tiny_network, write_clip
from training import fine_tune, light_coco, paper, refiner_coco, tune


@pytest.fixture(scope="module")
def players(tmp_path_factory):
    """Records of one photo, model-labelled, three times over."""
    poses = keras_paf.predict(SOCCER)
    individuals = [Individual.checked(np.ceil(pose.keypoints), 17) for pose in poses]
    photos = [labels.LabelledPhoto(SOCCER, n, individuals, poses.image_size) for n in range(3)]
    folder = tmp_path_factory.mktemp("players") / "records"
    return str(keras_paf.data.write_records(labels.Labels(poses.skeleton, photos), folder).folder)


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return importlib.import_module


@pytest.mark.slow
def test_the_papers_recipe_and_its_rates(players, tmp_path):
    options = [
        "--weights",
        "none",
        "--stages",
        "2",
        "--crop",
        "48",
        "--batch-size",
        "1",
        "--epochs",
        "1",
        "--steps",
        "2",
    ]
    model = paper.main([players, str(tmp_path / "run"), "--val", players, *options])
    rates = {
        variable.path: float(optimizer.learning_rate)
        for optimizer in model.optimizer.optimizers
        for variable in optimizer._trainable_variables
    }
    paths = ["block1_conv1/kernel", "stage1_pafs/bias", "stage2_pafs/kernel", "stage2_pafs/bias"]
    assert [rates[path] / 4e-5 for path in paths] == pytest.approx([1, 2, 4, 8])
    assert len(keras_paf.load_model(tmp_path / "run/model.keras").outputs) == 4
    assert (tmp_path / "run/model.keras").stat().st_size < 1.05 * 4 * model.count_params()


@pytest.mark.slow
def test_the_light_recipe(players, tmp_path, monkeypatch):
    monkeypatch.setattr("keras_paf.fitting.run.export", lambda *_: None)  # Tested on its own.
    small = {
        "stages": 1,
        "size": 96,
        "crop": 64,
        "batch_size": 2,
        "epochs": 1,
        "steps_per_epoch": 2,
    }
    best = light_coco.train(players, tmp_path, players, start="scratch", **small)
    assert keras_paf.load_model(best).name == "mobilenet_v2"


@pytest.mark.slow
def test_the_refiners_recipe(players, tmp_path):
    block = {f"attention.attention.{part}": (384, 384) for part in ("query", "key", "value")}
    block |= {"attention.output.dense": (384, 384), "mlp.fc1": (1536, 384), "mlp.fc2": (384, 1536)}
    layers = {
        f"encoder.layer.0.{name}": shape
        for name, shape in {**block, "norm1": (384,), "norm2": (384,)}.items()
    }
    layers["embeddings.patch_embeddings.projection"] = (384, 3, 14, 14)
    shapes = {"embeddings.cls_token": (1, 1, 384), "embeddings.position_embeddings": (1, 1370, 384)}
    shapes |= {f"encoder.layer.0.layer_scale{n}.lambda1": (384,) for n in (1, 2)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.default_rng(0)
    tensors = {
        name: random.normal(0, 0.02, shape).astype(np.float32) for name, shape in shapes.items()
    }
    save_file(tensors, tmp_path / "dino")
    tiny_network(keras_paf.skeletons.COCO).save(tmp_path / "tiny.keras")
    options = f"--val {players} --model {tmp_path}/tiny.keras --dinov2 {tmp_path}/dino"
    options += " --depth 1 --batch-size 2 --epochs 1 --steps 2"
    refiner_coco.main([players, str(tmp_path / "run"), *options.split()])
    trained = keras_paf.load_model(tmp_path / "run/refiner.keras").get_layer("block0_fc1").kernel
    assert 0 < np.abs(trained - tensors["encoder.layer.0.mlp.fc1.weight"].T).max() < 1e-3


@pytest.mark.slow
def test_fine_tuning_leaves_the_base_alone(players, tmp_path, bundled_model):
    fine_tune.main(
        [
            players,
            str(tmp_path / "a.keras"),
            *["--size", "96", "--crop", "64", "--epochs", "1", "--steps", "2"],
        ]
    )
    tuned = keras_paf.load_model(tmp_path / "a.keras")
    kept = [
        np.array_equal(tuned.get_layer(n).kernel, bundled_model.get_layer(n).kernel)
        for n in ("Conv1", "neck8_in")
    ]
    assert kept == [True, False]


@pytest.mark.slow
def test_the_whole_path_from_records_to_a_served_vgg19(example, tmp_path):
    assert example("end_to_end").main(tmp_path) >= 0.75


@pytest.mark.slow
def test_the_shapes_example(example, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "keras_paf.fitting.run.starting_model", lambda skeleton, _: (tiny_network(skeleton), 0.01)
    )
    example("train_shapes").main(tmp_path, steps_per_epoch=2)
    assert (tmp_path / "drawn.png").exists()
    assert (
        models.describe(keras_paf.load_model(tmp_path / "run/model.keras")).skeleton.names[0]
        == "tail"
    )


def test_the_webcam_example(example, photo, monkeypatch):
    shown = []
    monkeypatch.setattr(cv2, "imshow", lambda _, picture: shown.append(picture))
    monkeypatch.setattr(cv2, "waitKey", lambda _: 27)
    example("webcam").main([photo] * 3)
    assert len(shown) == 1
    assert not np.array_equal(shown[0], photo[..., ::-1])


def test_the_knee_angles_example(example, photo, tmp_path):
    example("knee_angles").main(write_clip(tmp_path / "a.mp4", [photo] * 3), tmp_path / "out")
    written = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert written == ["drawn.mp4", "knees.png", "repetitions.csv"]


@pytest.mark.parametrize(
    ("group", "names"),
    [
        ("parser", ["peak_floor"]),
        ("limbs", ["spot_cost"]),
        ("turns", ["lean"]),
        ("boxes", ["box_fill"]),
    ],
)
def test_tuning_tries_each_value(people_labels, monkeypatch, capsys, group, names):
    assert set(tune.GROUPS[group]) <= {*tune.ParserConfig._fields, *LookConfig._fields}
    monkeypatch.setitem(tune.GROUPS, group, names)
    monkeypatch.setattr(tune, "FACTORS", (0.05, 1))
    tune.main([group, str(people_labels), str(people_labels.parent)])
    start, tried = capsys.readouterr().out.splitlines()[:2]
    _, _, far_off, _, as_it_is, _, best = tried.split()
    assert float(far_off) <= float(best) and start == f"start: {as_it_is}" and float(as_it_is) > 50
