"""Linking the firmware's sources, and the build number that robots must share with the host."""
