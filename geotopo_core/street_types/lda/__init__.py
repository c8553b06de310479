"""WM-LDA, its sampler and its kernels."""
