"""Importing this loads the kernels. The cameras' processes then share them, if they are forked."""

from oddwatch.detectors import registry
from oddwatch.kernels.kernel import load_kernels

registry.create(registry.DEFAULT)
load_kernels()
