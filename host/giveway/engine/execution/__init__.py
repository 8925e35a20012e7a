"""Carrying out the ticks' moves with bodies, each of which drives as soon as its way is clear."""
