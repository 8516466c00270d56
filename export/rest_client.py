"""Ask a model server for the people in photos, over REST.

python export/rest_client.py photo.jpg
"""

import base64
import json
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from keras_paf import Poses, Skeleton


class RestClient:
    def __init__(self, address="localhost:8501", model="pose", timeout=30):
        self.url, self.timeout = f"http://{address}/v1/models/{model}:predict", timeout
        (text,) = self._ask("skeleton", [0])
        self.skeleton = Skeleton.from_dict(json.loads(text))

    def predict(self, files):
        """`Poses` for each JPEG or PNG file's bytes."""
        instances = [{"b64": base64.b64encode(file).decode()} for file in files]
        return [
            Poses.from_export(row, self.skeleton) for row in self._ask("serving_default", instances)
        ]

    def _ask(self, signature, instances):
        body = json.dumps({"signature_name": signature, "instances": instances}).encode()
        request = Request(self.url, body, {"Content-Type": "application/json"})
        try:
            with urlopen(request, timeout=self.timeout) as response:
                return json.load(response)["predictions"]
        except HTTPError as error:
            raise RuntimeError(f"the server refused: {error.read().decode()}") from None


if __name__ == "__main__":
    client = RestClient()
    for name in sys.argv[1:]:
        print(name, *client.predict([Path(name).read_bytes()]))
