import os

# Read when NumPy loads. Each request has its own thread, and BLAS threads would spin beside it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
