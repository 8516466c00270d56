"""The values that everything else shares: skeletons, poses, maps, errors and files."""
