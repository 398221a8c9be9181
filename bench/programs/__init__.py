"""Times whole programs that others wrote, on OpenCL drivers side by side. See docs/performance.md."""
