"""Drawing a world and trying it, apart from the page that shows it."""
