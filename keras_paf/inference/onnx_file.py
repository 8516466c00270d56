"""The layout of an exported ONNX file: four graphs whose names carry their part as a prefix."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import compose, helper

from keras_paf.description import Description
from keras_paf.errors import InputError, blame
from keras_paf.inference.onnx_engine import DESCRIPTION_KEY

PARTS = ("resize/", "network/", "parser/", "select/")


def join(*parts: onnx.ModelProto) -> onnx.ModelProto:
    """Chain the parts. Each input is fed by the earlier output that has its name."""
    graphs = [
        compose.add_prefix_graph(p.graph, prefix) for p, prefix in zip(parts, PARTS, strict=True)
    ]
    photo = _renamed(graphs[0].input[0], "pixels")
    results = [_renamed(v, v.name.partition("kept_")[2]) for v in graphs[-1].output]
    nodes, sources = [], {"photo": photo.name}
    for graph, prefix in zip(graphs, PARTS, strict=True):
        nodes += [_link(sources[v.name.removeprefix(prefix)], v.name) for v in graph.input]
        nodes += graph.node
        sources |= {value.name.removeprefix(prefix): value.name for value in graph.output}
    nodes += [_link(a.name, b.name) for a, b in zip(graphs[-1].output, results, strict=True)]
    junctions = [value for graph in graphs[1:3] for value in (*graph.input, *graph.output)]
    constants = [tensor for graph in graphs for tensor in graph.initializer]
    whole = helper.make_graph(nodes, "keras_paf", [photo], results, constants, value_info=junctions)
    return _model(whole, parts[1], [entry for part in parts for entry in part.metadata_props])


def split(path: Path) -> list[bytes]:
    """The network and the parser of an exported file, so that `predict` offers all its options."""
    with blame(path, DecodeError):
        model = onnx.load_model_from_string(path.read_bytes())
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if DESCRIPTION_KEY not in metadata:
        raise InputError("it is not an ONNX file written by keras_paf.export")
    Description.from_json(metadata[DESCRIPTION_KEY])
    return [_part(model, prefix).SerializeToString() for prefix in PARTS[1:3]]


def _part(model: onnx.ModelProto, prefix: str) -> onnx.ModelProto:
    nodes = [node for node in model.graph.node if node.output[0].startswith(prefix)]
    fed = {node.output[0] for node in nodes if node.name.startswith("link:")}
    junctions = [value for value in model.graph.value_info if value.name.startswith(prefix)]
    graph = helper.make_graph(
        [node for node in nodes if node.output[0] not in fed],
        prefix,
        [value for value in junctions if value.name in fed],
        [value for value in junctions if value.name not in fed],
        [tensor for tensor in model.graph.initializer if tensor.name.startswith(prefix)],
    )
    return _model(graph, model, list(model.metadata_props))


def _model(graph: onnx.GraphProto, like: onnx.ModelProto, metadata: list) -> onnx.ModelProto:
    standard = [opset for opset in like.opset_import if not opset.domain]
    model = helper.make_model(graph, opset_imports=standard, ir_version=like.ir_version)
    model.metadata_props.extend(metadata)
    return model


def _link(source: str, target: str) -> onnx.NodeProto:
    return helper.make_node("Identity", [source], [target], name=f"link:{target}")


def _renamed(value: onnx.ValueInfoProto, name: str) -> onnx.ValueInfoProto:
    return helper.make_value_info(name, value.type)
