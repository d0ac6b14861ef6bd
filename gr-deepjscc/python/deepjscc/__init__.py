"""DeepJSCC relaying in GNU Radio. Importing this package loads neither GNU Radio nor torch."""

import os

# In a flowgraph, other threads need the cores on which LLVM's OpenMP would spin for 200 ms after each operation.
os.environ.setdefault("KMP_BLOCKTIME", "2")
