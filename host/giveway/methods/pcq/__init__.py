"""The host's half of `pcq` and `pcq-ni`."""
