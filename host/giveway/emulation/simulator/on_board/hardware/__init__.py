"""Simulated pins, buses and timers, on which the vendors' own libraries run unmodified.

Each robot's module has `MODULES`: what its library gets in place of MicroPython's own modules.
"""
