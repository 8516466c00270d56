"""A regular package, so that one of this name in site-packages cannot hide it."""
