"""The pieces that exports are made of, as plain TensorFlow ops."""
