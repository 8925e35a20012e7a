"""Many robots at once: the fleet file, their clients, keeping them in step, and stopping them."""
