"""The script that agent programs run: `python -I -S hook_main.py FOLDER PROGRAM [--wait]`.

Python compiles a script anew on every start, so the work is in a module.
"""

import os
import sys

if __name__ == "__main__":
    sys.path.append(__file__.rsplit("/", 3)[0])
    from stalework.connect.hook_run import run

    # Everything is written by now, and Python's own tidying would only keep the agent waiting.
    os._exit(run(sys.argv[1], sys.argv[2], wakes="--wait" in sys.argv[3:]))
