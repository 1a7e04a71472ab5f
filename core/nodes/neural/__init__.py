"""Small multilayer perceptrons (MLPs) as node models, on our own kernels."""
