"""When and where a photo was taken, from its tags and from the files beside it."""
