"""Runs a command, and prints its seconds, its CPU-seconds and its peak MiB.

Linux counts a parent's peak memory as its child's too, so the parent must be a process as small as this one.
"""

import resource
import subprocess
import sys
import time

began_s = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
