"""Jobs and operators' orders: taking them, giving them to robots, and keeping them on disk."""
