"""From maps to people: peaks, links between them, and groups of links."""

from keras_paf.pipeline.parser.people import parse, parser_function

__all__ = ["parse", "parser_function"]
