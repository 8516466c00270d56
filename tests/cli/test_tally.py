from keras_paf import Skeleton
from keras_paf.cli.tally import Tally
from keras_paf.skeletons import COCO
from tests.helpers import people_at


def test_someone_in_a_clip_counts_once():
    tally, one = Tally(COCO), people_at([[0, 0]], COCO).replace(ids=[1])
    for _ in range(3):
        tally.add(one, "a")
    assert str(tally) == "Found 1 person in 3 frames."
    tally.add(one, "b")
    assert str(tally) == "Found 2 identities, at most 1 person at once, in 4 frames."


def test_bees_are_not_people():
    bee = Skeleton(["head", "tail"], [(0, 1)])
    tally = Tally(bee)
    tally.add(people_at([[0, 0]] * 2, bee), "a")
    assert str(tally) == "Found 2 individuals in 1 photo."
