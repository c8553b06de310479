"""Nested regions and their characteristic tags, as GH-BDBN and the default locator report them."""
