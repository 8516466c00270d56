"""The parser's fixed numbers, which shape its graph. The tunable ones are in `ParserConfig`."""

from keras_paf.core.description import MOST_PEOPLE

MAX_PEAKS = MOST_PEOPLE + 1  # Of each joint, which bounds the work on any maps.
CLEAR_PEAK = 0.25  # If the last of those is this high, there are too many people.
LIMB_SAMPLES = 8
SAMPLE_FLOOR = 0.05  # A sample of the field agrees with a limb above this.
TOO_LARGE = 1e6  # No map holds such values. One comparison drops them, infinity and NaN.
