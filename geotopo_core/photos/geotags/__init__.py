"""Read when and where a photo was taken, from its tags and from its sidecar files."""
