"""Following: the refiner finds each person again from where they just were.

The PAF network searches a frame at intervals. That adds the people whom nobody followed accounts
for, and wears down the trust in those it misses. Someone in doubt is dropped, and searched for.
"""

import math
import sys
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np

from keras_paf.core.poses import Pose, Poses, diagonals
from keras_paf.core.threads import on_cores
from keras_paf.inference.first_pass import select_refined
from keras_paf.inference.predictor import Predictor
from keras_paf.inference.second_pass import distinct
from keras_paf.media.frames import Frame
from keras_paf.video.followed import Followed
from keras_paf.video.searching import LONGEST_STEP, TIME_ERROR, Shot, search

LEAST_SCORE = 0.2  # People are followed from this score, even if `min_score` hides them.
SAME_PLACE = 0.08  # Of a person's size, between a candidate's joint and theirs.
# With these shares of its joints in the same places, a candidate backs a person, or is them.
BACKING, SAME_PERSON = 0.4, 0.85
WEAR = 0.4  # Multiplies the first-pass score of someone whom a search does not find.
SENIORITY = 1.2  # A search replaces a followed pose only with one that scores this many times more.
# Gaps between boxes, in sizes of a person: to their neighbour, and to where they may reappear.
NEIGHBOUR, REAPPEARING = 0.1, 0.5
SOUGHT_EVERY, SOUGHT_FOR = 0.08, 1.0  # Seconds, for someone who is lost.
CROWD = 5  # Among so many, someone is always in doubt, so they wait for the next of those searches.
FEWEST_LOOKS = 4  # In a live frame, however slow they are.

type Looks = dict[Followed, Pose]


class Follower:
    """Gives each frame's people, in the order of the frames.

    Args:
        pool: Runs the networks, a core for each call, so that the next frame's looks can be under
            way while this frame is finished.
        budget: For a live source, with no pool, the seconds that a frame's looks may take. People
            beyond that are reported as the first pass finds them.
    """

    def __init__(
        self, predictor: Predictor, pool: Executor | None = None, budget: float | None = None
    ) -> None:
        assert predictor.second_pass
        self._predictor, self._second_pass = predictor, predictor.second_pass
        self._pool, self._budget = pool, budget
        self._look_seconds = math.inf  # For one person, when several share the cores.
        self._people: list[Followed] = []
        self._reported: list[Followed] = []
        self._lost: list[Followed] = []
        self._looks_ahead: dict[Followed, Future[list[Pose]]] = {}
        self._time = self._searched_at = -math.inf
        self._is_settled = False  # Searching the same picture again would change nothing.

    def people_in(self, shot: Shot, ahead: Frame | None = None) -> Poses:
        """A frame's people. `ahead` is the next frame, if it is of the same scene."""
        frame = shot.frame
        if shot.is_cut:
            self._people, self._lost = [], []
        if ahead and ahead.time - frame.time > LONGEST_STEP:
            ahead = None
        poses, looks = self._merge(frame, self._follow(frame, ahead))
        moved = [one for one, pose in looks.items() if pose is not one.pose]
        for one, pose in looks.items():
            one.move_to(pose, frame)
        lost = [one for one in self._people if one not in looks]
        self._lost = lost + [one for one in self._lost if frame.time - one.time < SOUGHT_FOR]

        is_due = shot.is_due and not (shot.is_repeat and self._is_settled and not lost)
        sought, candidates = self._sought(frame, lost, len(looks)), shot.candidates
        searching = None
        if (is_due or sought) and candidates is None:
            searching = self._start(search, self._predictor, frame)
        if ahead and len(moved) > 1:
            self._looks_ahead |= self._start_looks(moved, ahead)  # They queue behind the search.
        candidates = searching.result() if searching else candidates
        if candidates is None:
            return self._report(frame, poses, poses[:0], list(looks))

        self._searched_at = frame.time
        if is_due:
            looks = self._weigh(candidates, poses, looks)
        else:
            places = np.array([one.box_at(frame.time) for one in sought])
            candidates = candidates[_are_near(candidates.boxes, places, REAPPEARING)]
        return self._with_newcomers(frame, looks, candidates)

    def keep_to(self, poses: Poses, chosen: np.ndarray) -> None:
        """Of the people just reported, leave all but the chosen to the searches.

        Their neighbours stay too, or a pose would slide onto someone who walks in front.
        """
        is_kept = chosen | _are_near(poses.boxes, poses.boxes[chosen], NEIGHBOUR)
        self._people = [one for one, is_in in zip(self._reported, is_kept, strict=True) if is_in]
        self._lost = []

    def _follow(self, frame: Frame, ahead: Frame | None) -> Looks:
        """The poses of those who are still, and of those whom a look surely finds again."""
        started, self._looks_ahead = self._looks_ahead, {}
        still = {one: one.pose for one in self._people if one.is_still_in(frame)}
        if frame.time - self._time > LONGEST_STEP:
            return still
        moving = [one for one in self._people if one not in still][: self._most_looks()]
        wanted = [one for one in moving if one not in started]
        if ahead and len(wanted) == len(moving) == 1:  # They would leave a core idle.
            region, self._looks_ahead = wanted[0].region_in(frame), self._start_looks(wanted, ahead)
            looks = {wanted[0]: on_cores(1)(self._second_pass)([region])[0]}
        else:
            looks = self._look(wanted, frame)
        looks |= {one: started[one].result()[0] for one in moving if one in started}
        sure = {one: pose for one, pose in looks.items() if one.is_sure_of(pose, frame.time)}
        return still | sure

    def _sought(self, frame: Frame, just_lost: list[Followed], followed: int) -> list[Followed]:
        """Who is to be searched for in this frame, near where they should be."""
        if not followed or frame.time - self._searched_at > SOUGHT_EVERY - TIME_ERROR:
            return self._lost
        return just_lost if followed < CROWD else []

    def _with_newcomers(self, frame: Frame, looks: Looks, candidates: Poses) -> Poses:
        candidates = _apart_from(self._gathered(frame, looks), candidates, SAME_PERSON)
        room = max(self._most_looks() - len(looks), 0)
        found = self._look([Followed(one, frame.time) for one in candidates[:room]], frame)
        poses, looks = self._merge(frame, looks, found)
        for one in looks.keys() & found.keys():
            one.move_to(found[one], frame)
            self._lost = [
                other
                for other in self._lost
                if not _are_near(one.pose.box[None], other.box_at(frame.time)[None], 0)
            ]
        return self._report(
            frame, poses, _apart_from(poses, candidates[room:], BACKING), list(looks)
        )

    def _look(self, people: list[Followed], frame: Frame) -> Looks:
        if self._pool:
            return {one: look.result()[0] for one, look in self._start_looks(people, frame).items()}
        began = time.perf_counter()
        poses = self._start(self._second_pass, [one.region_in(frame) for one in people]).result()
        if len(poses) > 1:
            self._look_seconds = (time.perf_counter() - began) / len(poses)
        return dict(zip(people, poses, strict=True))

    def _start_looks(self, people: list[Followed], frame: Frame) -> dict[Followed, Future]:
        return {one: self._start(self._second_pass, [one.region_in(frame)]) for one in people}

    def _start[Result](self, work: Callable[..., Result], *inputs: Any) -> Future[Result]:
        if self._pool:
            return self._pool.submit(on_cores(1)(work), *inputs)
        done = Future[Result]()
        with on_cores(self._predictor.threads):
            done.set_result(work(*inputs))
        return done

    def _most_looks(self) -> int:
        if self._budget is None:
            return sys.maxsize
        return max(int(self._budget / self._look_seconds), FEWEST_LOOKS)

    def _gathered(self, frame: Frame, looks: Looks) -> Poses:
        return self._second_pass.gathered(list(looks.values()), frame.pixels.shape[1::-1])

    def _merge(self, frame: Frame, old: Looks, new: Looks | None = None) -> tuple[Poses, Looks]:
        """The people with their final scores. Two looks that have settled on one body give one."""
        looks = old | (new or {})
        people, poses = list(looks), self._gathered(frame, looks)
        favour = np.where(np.arange(len(people)) < len(old), SENIORITY, 1)
        found_scores = np.array([one.found_score for one in people], np.float32)
        poses, rows = distinct(poses.replace(scores=poses.scores * favour), found_scores)
        poses = poses.replace(scores=poses.scores / favour[rows])
        kept = poses.scores >= min(LEAST_SCORE, self._predictor.description.refining.min_score)
        return poses[kept], {people[row]: looks[people[row]] for row in rows[kept]}

    def _weigh(self, candidates: Poses, poses: Poses, looks: Looks) -> Looks:
        """The looks at those who are still trusted."""
        backing = (_shared_joints(candidates, poses) >= BACKING) * candidates.scores[:, None]
        for one, score in zip(looks, backing.max(0, initial=0), strict=True):
            one.found_score = max(float(score), WEAR * one.found_score)
        self._is_settled = bool(backing.any(0).all())
        least = self._predictor.description.refining.candidate_score
        return {one: pose for one, pose in looks.items() if one.found_score >= least}

    def _report(
        self, frame: Frame, poses: Poses, passed_over: Poses, people: list[Followed]
    ) -> Poses:
        passed_over = passed_over[passed_over.scores >= self._predictor.description.min_score]
        self._people = [*people, *(Followed(one, frame.time) for one in passed_over)]
        self._time = frame.time
        scores = np.concatenate([poses.scores, passed_over.scores])
        keypoints = np.concatenate([poses.keypoints, passed_over.keypoints])
        order = np.argsort(-scores, kind="stable")
        reported = select_refined(
            poses.replace(keypoints=keypoints[order], scores=scores[order]),
            self._predictor.description,
        )
        self._reported = [self._people[row] for row in order[: len(reported)]]
        return reported


def _are_near(boxes: np.ndarray, others: np.ndarray, sizes: float) -> np.ndarray:
    """(boxes,): whether the gap to any other is under this many of that one's size."""
    gaps = np.maximum(boxes[:, None, :2] - others[:, 2:], others[:, :2] - boxes[:, None, 2:])
    return (gaps.max(2) < sizes * diagonals(others)).any(1)


def _apart_from(people: Poses, candidates: Poses, share: float) -> Poses:
    """The candidates that have less than this share of their joints in common with anyone."""
    return candidates[_shared_joints(candidates, people).max(axis=1, initial=0) < share]


def _shared_joints(candidates: Poses, people: Poses) -> np.ndarray:
    """(candidates, people): how much of a candidate, by its joints' scores, a person has too.

    The two passes may name the sides differently, so either side's joint will do.
    """
    found, reach = candidates.keypoints[:, None], SAME_PLACE * diagonals(people.boxes)[:, None]
    same = [
        (np.linalg.norm(found[..., :2] - theirs[..., :2], axis=3) < reach) & (theirs[..., 2] > 0)
        for theirs in (people.keypoints, people.keypoints[:, people.skeleton.mirror_order])
    ]
    return (np.logical_or(*same) * found[..., 2]).sum(2) / found[..., 2].sum(2)
