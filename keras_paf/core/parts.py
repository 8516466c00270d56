"""The names of the pipeline's parts: the graphs that an export chains, and that `predict` runs."""

NETWORK = "network"  # `models.freezing.frozen_network`
PARSER = "parser"  # `pipeline.parser.parser_function`
