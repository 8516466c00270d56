import pytest

from keras_paf.core.threads import share_out, with_next


@pytest.mark.parametrize("count", [0, 1, 2, 50])
def test_shared_work_is_done_once_and_comes_back_in_order(count):
    done = []
    assert share_out(lambda n: done.append(n) or -n, range(count)) == [-n for n in range(count)]
    assert sorted(done) == list(range(count))


def test_the_last_item_comes_before_a_sources_failure():
    pairs = with_next(6 // n for n in (3, 2, 0))
    assert [next(pairs), next(pairs)] == [(2, 3), (3, None)]
    with pytest.raises(ZeroDivisionError):
        next(pairs)
