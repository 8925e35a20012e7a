"""The statistics that find where robots interfere."""
