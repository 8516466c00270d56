"""Many photos and videos in, files out: the work of `keras-paf predict`."""

from keras_paf.batch.job import Job
from keras_paf.batch.plan import Outputs, find_sources

__all__ = ["Job", "Outputs", "find_sources"]
