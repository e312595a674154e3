"""The Python client of gpudict."""
