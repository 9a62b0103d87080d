import os

# Idle OpenMP threads spin, and so starve the other test processes.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
