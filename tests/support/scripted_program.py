"""Answers each line by the first rule whose pattern begins it, and logs what it is sent.

The rules are JSON pairs in the first argument. A list of answers is used in turn, and its last
one from then on.
"""

import json
import re
import sys
from pathlib import Path

rules = json.loads(Path(sys.argv[1]).read_text())
with Path(sys.argv[2]).open("a", buffering=1) as log:
    for line in sys.stdin:
        log.write(line)
        answer = next((answer for pattern, answer in rules if re.match(pattern, line)), None)
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        if answer == "CRASH":
            sys.exit("out of cheese")
        if line in ("quit\n", "END\n"):
            break
        if answer is not None:
            print(answer, flush=True)
