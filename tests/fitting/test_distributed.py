import json
import os
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

from keras_paf import data, load_model, losses
from tests.helpers import ROOT, python, tiny_network, two_free_ports

STEPS, BATCH, CROP = 2, 4, 64

MIRRORED = f"""
import sys
import tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
import keras_paf as k
with tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope():
    model = k.load_model(sys.argv[1])
    model.compile("sgd", k.losses.MaskedL2())
batches = k.data.load(sys.argv[2], model, batch_size={BATCH}, augment=False, repeat=True)
history = model.fit(batches, epochs={STEPS}, steps_per_epoch=1, shuffle=False, verbose=0).history
model.save(sys.argv[3])
print(history["loss"][0])
"""


def one_device(arrows, folder, **options):
    """The starting file, each step's loss, and the update that those steps make."""
    start = folder / "start.keras"
    model = tiny_network(arrows.skeleton)
    model.save(start)
    model.compile("sgd", losses.MaskedL2())
    batches = data.load(arrows, model, batch_size=BATCH, repeat=True, **options)
    step_losses = model.fit(
        batches, epochs=STEPS, steps_per_epoch=1, shuffle=False, verbose=0
    ).history["loss"]
    return start, step_losses, flat(model) - flat(load_model(start))


def flat(model):
    return np.concatenate([weights.ravel() for weights in model.get_weights()])


def assert_same_update(path, start, update):
    assert (
        np.abs(flat(load_model(path)) - flat(load_model(start)) - update).max()
        < 1e-3 * np.abs(update).max()
    )


@pytest.mark.slow
def test_two_mirrored_devices_equal_one(arrows, tmp_path):
    # Not augmented: the strategy copies the dataset, and the copy draws other random numbers.
    start, step_losses, update = one_device(arrows, tmp_path, augment=False)
    loss = float(python(MIRRORED, start, arrows.folder, tmp_path / "out.keras"))
    assert loss == pytest.approx(step_losses[0], rel=1e-4)
    assert_same_update(tmp_path / "out.keras", start, update)


@pytest.mark.slow
def test_two_worker_processes_equal_one_device(arrows, tmp_path):
    tf.random.set_seed(None)  # As in the workers. Another test's global seed would change the data.
    start, step_losses, update = one_device(arrows, tmp_path, crop=CROP)
    cluster = {"worker": [f"127.0.0.1:{port}" for port in two_free_ports()]}
    options = f"--optimizer sgd --steps {STEPS} --batch-size {BATCH} --crop {CROP}".split()
    workers = [
        subprocess.Popen(
            [
                sys.executable,
                ROOT / "training/several_machines.py",
                arrows.folder,
                tmp_path / f"{n}.keras",
                "--start",
                start,
                *options,
            ],
            env={
                **os.environ,
                "TF_CONFIG": json.dumps(
                    {"cluster": cluster, "task": {"type": "worker", "index": n}}
                ),
            },
            stdout=subprocess.PIPE,
            text=True,
        )
        for n in range(2)
    ]
    try:
        printed = [worker.communicate(timeout=120)[0] for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert [worker.returncode for worker in workers] == [0, 0]
    assert float(printed[0].split()[-1]) == pytest.approx(step_losses[-1], rel=1e-4)
    assert not (tmp_path / "1.keras").exists()
    assert_same_update(tmp_path / "0.keras", start, update)
