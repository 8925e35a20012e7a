"""Driving robots over a taped floor: orders, recovery, calibration and the camera."""
