"""Label files of several tools, read into one form."""

from keras_paf.labels.loading import load
from keras_paf.labels.types import LabelledPhoto, Labels

__all__ = ["LabelledPhoto", "Labels", "load"]
