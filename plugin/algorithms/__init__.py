"""One Processing algorithm a file. The provider finds them here by itself."""
