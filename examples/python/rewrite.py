"""Calls libfirn through ctypes.  python rewrite.py /usr/local/lib/libfirn.so 'SELECT ...'"""

import ctypes
import sys

FIRN_SQL = 0


def load(path: str) -> ctypes.CDLL:
    firn = ctypes.CDLL(path)
    firn.firn_rewrite.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t]
    firn.firn_rewrite.restype = ctypes.c_void_p
    firn.firn_result_get.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(ctypes.c_size_t)]
    firn.firn_result_get.restype = ctypes.c_void_p
    firn.firn_result_free.argtypes = [ctypes.c_void_p]
    return firn


def rewrite(firn: ctypes.CDLL, sql: str, options: ctypes.c_void_p | None = None) -> str:
    text = sql.encode()
    result = firn.firn_rewrite(options, text, len(text))
    if not result:
        return sql
    try:
        size = ctypes.c_size_t()
        start = firn.firn_result_get(result, FIRN_SQL, ctypes.byref(size))
        return ctypes.string_at(start, size.value).decode()
    finally:
        firn.firn_result_free(result)


if __name__ == "__main__":
    print(rewrite(load(sys.argv[1]), sys.argv[2]))
