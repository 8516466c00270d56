"""Pixels in and out: photos, video files and cameras."""
