"""Learning what moves really cost. Start at `analyst`; docs/hidden-costs.md has the method."""
