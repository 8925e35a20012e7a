"""The map and problem files of other tools, with one module for each tool."""
