"""Opens the driver as some plugin hosts do. It needs no GPU."""

import ctypes
import os

ctypes.CDLL("libcuda.so.1", os.RTLD_NOW | os.RTLD_DEEPBIND).cuInit(0)
