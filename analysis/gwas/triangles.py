"""BLAS and LAPACK routines, in place, on lower triangles of float32 matrices in Fortran order.

SciPy's Python wrappers hold the interpreter's lock, which would freeze a server for as long as a
factorisation takes. Through ctypes, the same routines release it.
"""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from analysis.arrays import Floats


def add_products(total: Floats, columns: Floats) -> None:
    """Add `columns @ columns.T` to `total`."""
    size = len(total)
    _call("blas", "ssyrk", b"L", b"N", size, columns.shape[1], 1.0, columns, size, 1.0, total, size)


def pack(matrix: Floats) -> Floats:
    """The lower triangle as a vector, which takes half the room."""
    triangle = np.empty(len(matrix) * (len(matrix) + 1) // 2, np.float32)
    _call("lapack", "strttp", b"L", len(matrix), matrix, len(matrix), triangle, ctypes.c_int())
    return triangle


def unpack(triangle: Floats, matrix: Floats) -> None:
    _call("lapack", "stpttr", b"L", len(matrix), triangle, matrix, len(matrix), ctypes.c_int())


def factorise(matrix: Floats) -> bool:
    """Replace `matrix` by its Cholesky factor. False if it is not positive definite."""
    failed = ctypes.c_int()
    _call("lapack", "spotrf", b"L", len(matrix), matrix, len(matrix), failed)
    return not failed.value


def whiten(factor: Floats, rows: Floats) -> Floats:
    """Each of `rows` solved against `factor`, as a new array."""
    columns, size = np.array(rows.T, np.float32, order="F"), len(factor)
    _call("blas", "strsm", b"L", b"L", b"N", b"N", size, len(rows), 1.0, factor, size, columns, size)
    return columns.T


def _call(library: str, routine: str, *arguments: bytes | float | Floats | ctypes.c_int) -> None:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", routine)
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arguments))(address)(*map(_pointer, arguments))


def _pointer(value: bytes | float | Floats | ctypes.c_int) -> object:
    match value:
        case np.ndarray():
            if value.dtype != np.float32 or not value.flags.f_contiguous:
                raise ValueError("the matrix must be float32, in Fortran order")
            return value.ctypes.data
        case int():
            return ctypes.byref(ctypes.c_int(value))
        case float():
            return ctypes.byref(ctypes.c_float(value))
        case ctypes.c_int():
            return ctypes.byref(value)
    return value
