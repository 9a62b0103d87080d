import os

# Idle OpenMP threads spin, and so starve the other test processes.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


def pytest_make_parametrize_id(val, argname):
    """Every process must give a test one name, and packed bytes hold the time they were made."""
    return argname if isinstance(val, bytes) else None
