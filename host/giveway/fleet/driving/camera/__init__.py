"""An overhead camera that checks the robots, by ArUco markers. It needs the extra `camera`."""
