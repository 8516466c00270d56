"""Runs a SavedModel through TensorFlow's C++ loader, the one that the model server uses.

    python c_api.py TENSORFLOW_FOLDER SAVED_MODEL PHOTO INPUT_TENSOR KEYPOINTS_TENSOR

It imports neither TensorFlow's Python nor keras_paf, and prints the keypoints as JSON.
"""

import ctypes
import json
import sys
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

TF_STRING, STRING_BYTES = 7, 24


class Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


folder, model, photo, input_name, output_name = sys.argv[1:]
library = ctypes.CDLL(str(next(Path(folder).glob("libtensorflow_cc.so*"))), ctypes.RTLD_GLOBAL)


def call(name, *args, returns=c_void_p):
    function = getattr(library, f"TF_{name}")
    function.restype = returns
    result = function(*args)
    return c_void_p(result) if returns is c_void_p else result


def check():
    if call("GetCode", status, returns=c_int):
        sys.exit(call("Message", status, returns=c_char_p).decode())


def endpoint(name):
    operation, index = name.split(":")
    return Output(call("GraphOperationByName", graph, operation.encode()), int(index))


status, graph, tags = call("NewStatus"), call("NewGraph"), (c_char_p * 1)(b"serve")
options = call("NewSessionOptions")
session = call(
    "LoadSessionFromSavedModel", options, None, model.encode(), tags, 1, graph, None, status
)
check()

file = Path(photo).read_bytes()
images = call("AllocateTensor", TF_STRING, (c_int64 * 1)(1), 1, c_size_t(STRING_BYTES))
call("StringInit", call("TensorData", images))
call("StringCopy", call("TensorData", images), file, c_size_t(len(file)))
result = c_void_p()
feed, fetch = (
    (byref(endpoint(input_name)), byref(images), 1),
    (byref(endpoint(output_name)), byref(result), 1),
)
call("SessionRun", session, None, *feed, *fetch, None, 0, None, status)
check()
count = call("TensorElementCount", result, returns=c_int64)
print(json.dumps(ctypes.cast(call("TensorData", result), ctypes.POINTER(ctypes.c_float))[:count]))
