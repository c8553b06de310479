"""GH-BDBN: the belief network and the region sampler."""
