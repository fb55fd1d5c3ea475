"""`use_solver` on against off, at equal time. Arguments are those of `plyzero match`.

Clocks count this process's CPU time, so other load on the machine does not change the result.
"""

import sys
import time

from plyzero.cli.main import main

if __name__ == "__main__":
    time.perf_counter = time.process_time
    sys.argv[1:1] = ["match", "hex,use_solver=1,name=solver", "hex,use_solver=0,name=plain"]
    main()
