"""One module for each kind of link, named after its URL's scheme. Each defines `DRIVER`."""
