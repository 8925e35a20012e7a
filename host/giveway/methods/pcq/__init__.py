"""The host's half of `pcq` and `pcq-ni`. Start at `method`; docs/pcq.md gives the algorithm."""
