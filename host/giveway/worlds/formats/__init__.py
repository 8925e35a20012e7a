"""The map and problem files of other tools: a reader for each, and the writers."""

IMAGE_SUFFIXES = (".pgm", ".png", ".bmp", ".jpg", ".jpeg")  # Of a ROS map's image.
WORLD_SUFFIXES = (".toml", ".map", ".yaml", ".yml", ".json")
