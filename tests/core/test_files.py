import pytest

from keras_paf import InputError
from keras_paf.core.atomic import atomic
from keras_paf.core.overwriting import protect_inputs


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "out") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_failed_write_leaves_none_of_the_folders_that_it_made(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "new/newer/out"):
        raise KeyboardInterrupt
    assert tmp_path.exists() and not list(tmp_path.iterdir())


def test_inputs_are_protected_through_links(tmp_path):
    (tmp_path / "photo").touch()
    (tmp_path / "link").symlink_to(tmp_path / "photo")
    with pytest.raises(InputError, match="also an input"):
        protect_inputs([tmp_path / "photo"], [tmp_path / "link"])
