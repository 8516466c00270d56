"""Print pip constraints that hold each dependency to the oldest release series that is allowed."""

import re
import tomllib
from pathlib import Path

for requirement in tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]:
    name, floor = re.match(r"([\w-]+)>=([\d.]+)", requirement).groups()
    print(f"{name}=={floor if '.' in floor else floor + '.0'}.*")
print("protobuf==5.29.*")  # As on Colab.
