"""Carrying frames to robots and back: ports, radios, retries and injected faults."""
