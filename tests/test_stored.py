"""Files written by the first release must open whole, for ever."""

from pathlib import Path

import numpy as np

import keras_paf

STORED = Path(__file__).parent / "stored/format_1"


def test_a_model_gives_the_maps_it_gave():
    maps = keras_paf.Predictor(keras_paf.load_model(STORED / "model.keras")).maps(
        STORED / "photo.png"
    )
    assert maps.description.skeleton.names == ("tail", "middle", "tip")
    assert np.allclose(maps.heatmaps, np.load(STORED / "heatmaps.npy"), atol=1e-4)


def test_a_checkpoint_and_records_go_on_training():
    model = keras_paf.load_model(STORED / "checkpoint.keras", compile=True)
    records = keras_paf.data.Records.open(STORED / "records")
    (photo, file), _ = records.photos()
    assert file == (STORED / "photo.png").read_bytes()
    assert [one.crowd for one in photo.individuals] == [False, True]
    batch = next(iter(keras_paf.data.load(records, model, augment=False)))
    assert not batch[2][0][0, 0, 0].numpy().any()  # The crowd's corner.
    model.train_on_batch(*batch)
    assert int(model.optimizer.iterations) == 31
