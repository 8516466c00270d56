import pytest

from keras_paf import InputError
from keras_paf.core.atomic import atomic
from keras_paf.core.overwriting import protect_inputs
from keras_paf.core.threads import map_ahead


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "out") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_inputs_are_protected_through_links(tmp_path):
    (tmp_path / "photo").touch()
    (tmp_path / "link").symlink_to(tmp_path / "photo")
    with pytest.raises(InputError, match="also an input"):
        protect_inputs([tmp_path / "photo"], [tmp_path / "link"])


def test_map_ahead_is_ordered_and_lazy():
    source = iter(range(1000))
    results = map_ahead(str, source, workers=2)
    assert [next(results) for _ in range(3)] == ["0", "1", "2"]
    assert next(source) < 10
