"""Ask a model server for the people in photos, over gRPC. It needs tensorflow-serving-api.

python export/grpc_client.py photo.jpg
"""

import json
import sys
from pathlib import Path

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from keras_paf import Poses, Skeleton


def make_request(model, signature, name, values):
    request = predict_pb2.PredictRequest()
    request.model_spec.name, request.model_spec.signature_name = model, signature
    request.inputs[name].CopyFrom(tf.make_tensor_proto(values))
    return request


def read_response(response, skeleton):
    outputs = {name: tf.make_ndarray(tensor) for name, tensor in response.outputs.items()}
    rows = zip(*outputs.values(), strict=True)
    return [Poses.from_export(dict(zip(outputs, row, strict=True)), skeleton) for row in rows]


class GrpcClient:
    def __init__(self, address="localhost:8500", model="pose", timeout=30):
        self.model, self.timeout = model, timeout
        self.stub = prediction_service_pb2_grpc.PredictionServiceStub(
            grpc.insecure_channel(address)
        )
        text = self._ask("skeleton", "unused", [0]).outputs["skeleton"].string_val[0]
        self.skeleton = Skeleton.from_dict(json.loads(text))

    def predict(self, files):
        """`Poses` for each JPEG or PNG file's bytes."""
        return read_response(self._ask("serving_default", "images", list(files)), self.skeleton)

    def predict_pixels(self, frames):
        """`Poses` for each uint8 RGB frame. They must all be one size."""
        return read_response(self._ask("pixels", "pixels", np.stack(frames)), self.skeleton)

    def _ask(self, signature, name, values):
        return self.stub.Predict(make_request(self.model, signature, name, values), self.timeout)


if __name__ == "__main__":
    client = GrpcClient()
    for name in sys.argv[1:]:
        print(name, *client.predict([Path(name).read_bytes()]))
