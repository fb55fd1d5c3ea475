"""A GTP Hex program that plays the first empty cell, and misbehaves as Black if told to."""

import subprocess
import sys
import time

fault = sys.argv[1] if len(sys.argv) > 1 else ""
width, height, taken, may_swap = 0, 0, [], False
print("a banner that is no reply")
for line in sys.stdin:
    name, *words = line.split()
    reply = "= "
    if name == "boardsize":
        width, height = int(words[0]), int(words[-1])
    elif name == "clear_board":
        taken = []
    elif name == "play":
        taken.append(words[1])
    elif name == "param_game":
        may_swap = words == ["allow_swap", "1"]
    elif name == "genmove" and len(taken) == 1 and (may_swap or fault == "swap"):
        reply += "swap-pieces"
    elif name == "genmove":
        cells = [f"{chr(97 + x)}{y + 1}" for x in range(width) for y in range(height)]
        taken.append(next(cell for cell in cells if cell not in taken))
        reply += taken[-1].upper()
        if words == ["b"]:
            if fault.startswith("orphan"):
                is_detached = fault == "orphan apart"
                child = subprocess.Popen(["sleep", "100"], start_new_session=is_detached)
                time.sleep(2 * is_detached)
                sys.exit(f"left {child.pid}")
            if fault == "crash":
                sys.exit("out of cheese")
            time.sleep(1000 if fault == "hang" else 0)
            sys.stderr.write("noise\n" * 50_000 * (fault == "chatty"))
            wrong = {"illegal": f"= {taken[0]}", "nonsense": "= zz9", "refuse": "? no"}
            reply = (wrong | {"resign": "= resign"}).get(fault, reply)
    elif name != "quit":
        reply = "? unknown command"
    print(f"{reply}\r\n\r", flush=True)
