"""The part of the benchmark `learning` that uses floors with hidden costs."""
