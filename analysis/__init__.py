"""Clinal's readers and statistics, usable without the dashboard."""

import os

__version__ = "0.3.0"

# This has to come before any module imports numba.
if "NUMBA_CACHE_DIR" not in os.environ and not os.access(__path__[0], os.W_OK):
    from analysis.runtime.kernel_cache import place_kernels

    place_kernels()
