"""Stand-ins for the vendors' libraries, with only the calls that the adapters use."""
