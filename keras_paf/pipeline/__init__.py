"""From pixels to people, in plain TensorFlow ops that every export carries. Start at `chain`."""
