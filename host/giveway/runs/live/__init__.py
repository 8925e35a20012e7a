"""Remote calls to a live run from another process: a console, or `giveway stop`."""
