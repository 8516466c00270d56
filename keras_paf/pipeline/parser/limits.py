"""The parser's fixed numbers, which shape its graph. The tunable ones are in `ParserConfig`."""

MAX_PEAKS = 128  # Of each joint, which bounds the work on any maps.
LIMB_SAMPLES = 8
SAMPLE_FLOOR = 0.05  # A sample of the field agrees with a limb above this.
TOO_LARGE = 1e6  # No map holds such values. One comparison drops them, infinity and NaN.
