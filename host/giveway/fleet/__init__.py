"""Many robots at once: the fleet file, their clients, their shadows, driving and stopping."""
