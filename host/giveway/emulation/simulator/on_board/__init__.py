"""What runs on an emulated board in the place of its body, and of its vendor's library."""
