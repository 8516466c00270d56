"""From maps to people, in plain TensorFlow ops that every export carries."""

from keras_paf.parser.people import parse, parser_function
from keras_paf.parser.settings import ParserSettings

__all__ = ["ParserSettings", "parse", "parser_function"]
