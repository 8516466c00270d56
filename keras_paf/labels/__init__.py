"""Label files of several tools, read into one form."""

from typing import TYPE_CHECKING

from keras_paf.core.lazy import lazy_names
from keras_paf.labels.types import LabelledPhoto, Labels

if TYPE_CHECKING:
    from keras_paf.labels.loading import load
else:  # Predicting need not wait for the readers.
    __getattr__ = lazy_names(__name__, {"load": "labels.loading"})

__all__ = ["LabelledPhoto", "Labels", "load"]
