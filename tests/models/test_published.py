import h5py
import numpy as np
import pytest

from keras_paf import InputError, models
from keras_paf.models import published


@pytest.fixture(scope="module")
def caffe():
    """Random tensors with the published names and shapes, written out independently."""
    shapes, inputs = {}, 3
    trunk = "1_1:64 1_2:64 2_1:128 2_2:128 3_1:256 3_2:256 3_3:256 3_4:256"
    trunk += " 4_1:512 4_2:512 4_3_CPM:256 4_4_CPM:128"
    for name, filters in (entry.split(":") for entry in trunk.split()):
        shapes[f"conv{name}"], inputs = (3, 3, inputs, int(filters)), int(filters)
    for side, maps in (("L1", 38), ("L2", 19)):
        first = [(3, 3, 128, 128)] * 3 + [(1, 1, 128, 512), (1, 1, 512, maps)]
        later = [(7, 7, 185, 128)] + [(7, 7, 128, 128)] * 4 + [(1, 1, 128, 128), (1, 1, 128, maps)]
        shapes |= {f"conv5_{n}_CPM_{side}": shape for n, shape in enumerate(first, 1)}
        for stage in range(2, 7):
            shapes |= {f"Mconv{n}_stage{stage}_{side}": shape for n, shape in enumerate(later, 1)}
    random = np.random.default_rng(0)
    return {
        name: (random.random(s, np.float32), random.random(s[-1], np.float32))
        for name, s in shapes.items()
    }


def write_h5(path, tensors):
    with h5py.File(path, "w") as file:
        for name, (kernel, bias) in tensors.items():
            file[f"{name}/{name}/kernel:0"], file[f"{name}/{name}/bias:0"] = kernel, bias
    return path


def assert_filled(model, caffe):
    assert np.array_equal(model.get_layer("stage1_pafs").kernel, caffe["conv5_5_CPM_L1"][0])
    assert np.array_equal(model.get_layer("stage6_heatmaps").bias, caffe["Mconv7_stage6_L2"][1])
    ours, theirs = model.get_layer("stage2_pafs_conv1").kernel.numpy(), caffe["Mconv1_stage2_L1"][0]
    assert np.array_equal(ours[:, :, :128], theirs[:, :, 57:])
    assert np.array_equal(ours[:, :, 147:], theirs[:, :, :38])


@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.slow
def test_keras_files_in_both_namings(caffe, tmp_path, renamed):
    tensors = {
        f"Mconv{name[6]}_stage1_{name[-2:]}" if renamed and name.startswith("conv5") else name: pair
        for name, pair in caffe.items()
    }
    assert_filled(models.convert(write_h5(tmp_path / "model.h5", tensors)), caffe)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.slow
def test_pytorch_files_in_both_formats(caffe, tmp_path, zipped):
    torch = pytest.importorskip("torch", reason="the torch extra is not installed")
    state, prefix = {}, "model2_1." * zipped
    for name, (kernel, bias) in caffe.items():
        state[f"{prefix}{name}.weight"] = torch.from_numpy(kernel.transpose(3, 2, 0, 1))
        state[f"{prefix}{name}.bias"] = torch.from_numpy(bias)
    torch.save(state, tmp_path / "body.pth", _use_new_zipfile_serialization=zipped)
    assert_filled(models.convert(tmp_path / "body.pth"), caffe)
    torch.save(
        {"code": published.convert}, tmp_path / "code.pth", _use_new_zipfile_serialization=zipped
    )
    with pytest.raises(InputError, match="plain weights"):
        models.convert(tmp_path / "code.pth")


@pytest.mark.slow
def test_an_unfilled_or_misshapen_layer_is_an_error(caffe, tmp_path):
    first = {"conv1_1": caffe["conv1_1"]}
    with pytest.raises(InputError, match="no kernel for layer conv1_2"):
        models.convert(write_h5(tmp_path / "a.h5", first), tmp_path / "out.keras")
    with pytest.raises(InputError, match="conv1_2 has shape"):
        models.convert(write_h5(tmp_path / "b.h5", {**first, "conv1_2": caffe["conv2_1"]}))
    assert not (tmp_path / "out.keras").exists()


def test_a_damaged_keras_file_is_named(caffe, tmp_path):
    path = write_h5(tmp_path / "a.h5", {"conv1_1": caffe["conv1_1"]})
    path.write_bytes(path.read_bytes().replace(b"SNOD", b"oops"))  # HDF5's mark on a group's index.
    with pytest.raises(InputError, match=r"a\.h5: .*bad symbol table"):
        models.convert(path)
