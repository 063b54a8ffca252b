"""From files to RGB pixels, and the windows that cover them."""
