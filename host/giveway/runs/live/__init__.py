"""A live run's HTTP API and its client, for users' programs, the console and `giveway stop`."""
