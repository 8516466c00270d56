"""The compiled path: a network and its parser on ONNX Runtime."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime

from keras_paf.description import Description
from keras_paf.threads import CORES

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
    def __init__(self, network: Graph, parser: Graph) -> None:
        self._graph = network
        self._networks = {CORES: open_session(network, CORES)}
        self._parser = open_session(parser, threads=1)  # Its steps are too small to share out.
        self._parser_inputs = [given.name for given in self._parser.get_inputs()]
        self._lock, self._caller = threading.Lock(), threading.local()
        self.precision = self._networks[CORES].get_modelmeta().custom_metadata_map[PRECISION_KEY]
        metadata = self._parser.get_modelmeta().custom_metadata_map
        self.description = Description.from_json(metadata[DESCRIPTION_KEY])

    def network(self, pixels: np.ndarray) -> list[np.ndarray]:
        threads = getattr(self._caller, "threads", CORES)
        with self._lock:
            if threads not in self._networks:
                self._networks[threads] = open_session(self._graph, threads)
        session = self._networks[threads]
        return session.run(None, {session.get_inputs()[0].name: pixels})

    def parser(
        self, heatmaps: np.ndarray, pafs: np.ndarray, scale: np.ndarray, sides: np.ndarray
    ) -> list[np.ndarray]:
        inputs = zip(self._parser_inputs, (heatmaps, pafs, scale, sides), strict=True)
        return self._parser.run(None, dict(inputs))

    @contextmanager
    def one_core(self) -> Iterator[None]:
        self._caller.threads = 1
        try:
            yield
        finally:
            self._caller.threads = CORES
