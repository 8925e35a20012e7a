"""The demo: the main job from start to finish, with no arguments and no hardware."""
