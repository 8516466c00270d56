"""Scores against labels: COCO's AP, the PCK family, and tracking's."""

from keras_paf.metrics.evaluation import evaluate, score
from keras_paf.metrics.tracks import evaluate_tracks, read_mot, track_scores

__all__ = ["evaluate", "evaluate_tracks", "read_mot", "score", "track_scores"]
