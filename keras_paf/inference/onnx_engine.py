"""The compiled path: a network and its parser on ONNX Runtime."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime

from keras_paf.core.description import Description
from keras_paf.core.parts import NETWORK, PARSER
from keras_paf.core.threads import CORES

DESCRIPTION_KEY = "keras_paf"
PRECISION_KEY = "precision"

Graph = Path | bytes

onnxruntime.disable_telemetry_events()  # In case it was imported before this package.


def open_session(graph: Graph, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Its threads would otherwise spin on, taking cores from the caller's own work.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxEngine:
    def __init__(self, parts: Mapping[str, Graph]) -> None:
        self._parts = parts
        self._sessions: dict[tuple[str, int], onnxruntime.InferenceSession] = {}
        self._lock, self._caller = threading.Lock(), threading.local()
        self.precision = self._metadata(NETWORK)[PRECISION_KEY]
        self.description = Description.from_json(self._metadata(PARSER)[DESCRIPTION_KEY])

    def run(self, part: str, *inputs: np.ndarray) -> list[np.ndarray]:
        session = self._session(part)
        # The parser of a version 1 export has its thresholds built in, and lacks that last input.
        names = (given.name for given in session.get_inputs())
        return session.run(None, dict(zip(names, inputs, strict=False)))

    def _metadata(self, part: str) -> dict[str, str]:
        return self._session(part).get_modelmeta().custom_metadata_map

    def _session(self, part: str) -> onnxruntime.InferenceSession:
        # Only a network has steps large enough to share between cores.
        threads = getattr(self._caller, "threads", CORES) if part == NETWORK else 1
        with self._lock:
            if (part, threads) not in self._sessions:
                self._sessions[part, threads] = open_session(self._parts[part], threads)
            return self._sessions[part, threads]

    @contextmanager
    def one_core(self) -> Iterator[None]:
        self._caller.threads = 1
        try:
            yield
        finally:
            self._caller.threads = CORES
