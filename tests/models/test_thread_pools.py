import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from stillfair._models.thread_pools import on_one_thread


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}


def test_calls_that_overlap_leave_the_users_threads_as_they_were():
    first, second = on_one_thread(np.ones(1)), on_one_thread(np.ones(1))
    with threadpool_limits(2):
        first.__enter__()
        second.__enter__()
        assert threads() == {1}
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert threads() == {2}
