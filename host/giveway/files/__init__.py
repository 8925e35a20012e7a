"""Reading and writing files safely, and cleaning the text that comes out of them."""
