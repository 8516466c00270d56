"""One graph from pixels to people, as a SavedModel, an ONNX file or a LiteRT file."""

from typing import TYPE_CHECKING

from keras_paf.core.lazy import lazy_names

if TYPE_CHECKING:
    from keras_paf.exporting.formats import export
else:  # The TensorFlow engine need not wait for the converters.
    __getattr__ = lazy_names(__name__, {"export": "exporting.formats"})

__all__ = ["export"]
