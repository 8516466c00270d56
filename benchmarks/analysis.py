"""From a video to an analysis: identities, cleaning and counting.

    python -m benchmarks.analysis

The comparison with ByteTrack needs `uv pip install --no-deps trackers`.
"""

import tempfile

import cv2
import numpy as np
import supervision

import keras_paf
from benchmarks.common import DATA, peak_megabytes, show
from keras_paf import Tracks, metrics
from keras_paf.video import read_frames
from tests import gait

CAMPUS = DATA / "video/TUD-Campus.mp4"
LEFT_LEG, RIGHT_LEG = [13, 15], [14, 16]
AN_HOUR = """
import time
import cv2
import numpy as np
from keras_paf.video import read_frames
from tests import gait
stride = gait.spoil(gait.walk(3000), 0).astype("float32")
def clip():
    for n in range(108_000):  # Two people stay, and three are replaced every 20 seconds.
        ids = [1, 2, *(3 * (n // 600) + np.arange(3, 6))]
        people = stride[(n + np.arange(5)) % 3000]
        yield keras_paf.Poses(people, np.ones(5), gait.COCO, None, ids, n, n / 30)
began = time.perf_counter()
tracks = keras_paf.Tracks(clip())
built = time.perf_counter()
tracks = tracks.clean()
cleaned = time.perf_counter()
tracks.flexion()["left_knee"]
signed = time.perf_counter()
assert len(tracks.repetitions()) > 17_000
times = np.diff([began, built, cleaned, signed, time.perf_counter()])
open(sys.argv[1], "w").write(" ".join(map(str, times)))
"""


def byte_track(detections, **options):
    from trackers import ByteTrackTracker

    tracker = ByteTrackTracker(frame_rate=25, **options)
    for poses in detections:
        rows = {"row": np.arange(len(poses))}
        kept = tracker.update(
            supervision.Detections(poses.body_boxes, confidence=poses.scores, data=rows)
        )
        kept = kept[kept.tracker_id >= 0]
        yield poses[kept.data.get("row", [])].replace(ids=kept.tracker_id)


def identities(raw):
    truth = metrics.read_mot(CAMPUS.with_suffix(".gt.txt"))
    print("\nTUD-Campus\n  keras_paf", metrics.track_scores(truth, keras_paf.track(CAMPUS)))
    print("  ByteTrack", metrics.track_scores(truth, byte_track(raw)))
    for least in (0.3, 0.4, 0.5):
        tracked = byte_track(raw, track_activation_threshold=least, high_conf_det_threshold=least)
        print(f"  ByteTrack, thresholds of {least}", metrics.track_scores(truth, tracked))


def real_error(name, start, top):
    """The knees' and hips' angles at half size, against those of the full-size mirror image.

    The two runs' noise is their own, and cleaning that bent the movement would add to the error.
    """
    frames = [one._replace(pixels=one.pixels[top:]) for one in read_frames(DATA / "video" / name)]
    options = {
        "smooth": False,
        "start": start,
        "fps": 1 / (frames[1].time - frames[0].time),
        "follow": "largest",
    }
    halves = (cv2.resize(one.pixels, None, None, 0.5, 0.5, cv2.INTER_AREA) for one in frames)
    raw = Tracks(keras_paf.track(halves, **options))
    reference = Tracks(keras_paf.track((cv2.flip(one.pixels, 1) for one in frames), **options))

    def legs(tracks):
        angles = tracks.angles()
        sides = [
            [angles[f"{side}_{part}"] for part in ("hip", "knee")] for side in ("left", "right")
        ]
        return np.array(sides)

    errors = [np.abs(legs(one)[::-1] - legs(reference)) for one in (raw, raw.clean())]
    known = np.isfinite(sum(errors))
    return " to ".join(
        f"{one[known].mean():.1f} (RMS {np.sqrt(np.mean(one[known] ** 2)):.1f})" for one in errors
    )


def swaps(tracks):
    """Pairs of frames in which the legs would move under half as far if they were swapped."""
    xy = tracks.keypoints[..., :2]

    def moved(order):
        return np.linalg.norm(xy[1:, :, order] - xy[:-1, :, LEFT_LEG + RIGHT_LEG], axis=3).sum(2)

    straight, crossed = moved(LEFT_LEG + RIGHT_LEG), moved(RIGHT_LEG + LEFT_LEG)
    return f"{(crossed < straight / 2).sum()} of {np.isfinite(straight).sum()}"


def leading_ankles(tracks):
    """For each walker seen for a second, the frames in which each ankle clearly leads."""
    for identity, keypoints in zip(tracks.ids, tracks.keypoints.swapaxes(0, 1), strict=True):
        hips = keypoints[:, 11, 0][np.isfinite(keypoints[:, 11, 0])]
        if len(hips) >= 25:
            lead = np.sign(hips[-1] - hips[0]) * (keypoints[:, 15, 0] - keypoints[:, 16, 0])
            yield f"{identity}: left {(lead > 10).sum()}, right {(lead < -10).sum()}"


def gait_error():
    true = gait.walk(900)
    truth, spoilt = (Tracks(gait.as_poses(one)) for one in (true, gait.spoil(true, seed=9)))
    figures = {}
    for name, one in (("before", spoilt), ("after clean()", spoilt.clean())):
        errors = np.abs([one.angles()[key] - truth.angles()[key] for key in truth.angles()])
        figures[f"{name}, mean"] = np.nanmean(errors)
        figures[f"{name}, root mean square"] = np.sqrt(np.nanmean(errors**2))
    return figures


def counts():
    for name in ("squats.mp4", "roof.mp4"):
        frames = [one.pixels for one in read_frames(DATA / "video" / name)]
        for label, way in ((name, 1), (f"{name}, mirrored", -1)):
            tracked = keras_paf.track((one[:, ::way] for one in frames), smooth=False)
            print(f"\n{label}")
            for one in Tracks(tracked).clean().repetitions():
                print(f"  {one.id} {one.name} {one.measure}: {one.least:.0f} to {one.most:.0f}")


def main():
    counts()
    raw = list(keras_paf.track(CAMPUS, smooth=False))
    identities(raw)
    for clip in (
        ("squats.mp4", 0, 0),
        ("balance.mp4", 0, 0),
        ("roof.mp4", 1.6, 380),
    ):  # The walker.
        print(f"{clip[0]}: clean() takes the angles' error from", real_error(*clip))
    for name, tracks in (("raw", Tracks(raw)), ("cleaned", Tracks(raw).clean())):
        print(f"\nTUD-Campus, {name}: swaps {swaps(tracks)}", *leading_ankles(tracks), sep="\n  ")
    show("A generated gait's angle error", gait_error(), "degrees")
    with tempfile.NamedTemporaryFile("r") as times:
        memory = peak_megabytes(AN_HOUR, times.name)
        steps = ("to build", "to clean", "for a flexion", "for the repetitions")
        seconds = dict(zip(steps, map(float, times.read().split()), strict=True))
    show(f"An hour of 5 people, 542 identities, in {memory:.0f} MB", seconds, "seconds")


if __name__ == "__main__":
    main()
