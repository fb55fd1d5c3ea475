"""`plyzero match` with this process's CPU time for a clock, for our own players on one thread.

Other load on the machine then does not change the result. The arguments are the command's.
"""

import sys
import time

from plyzero.cli.main import main

if __name__ == "__main__":
    time.perf_counter = time.process_time
    sys.argv.insert(1, "match")
    main()
