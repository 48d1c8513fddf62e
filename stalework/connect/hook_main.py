"""The script that agent programs run: `python -I -S hook_main.py FOLDER PROGRAM [--wait]`.

Python compiles a script anew on every start, so the work is in a module.
"""

import sys

if __name__ == "__main__":
    sys.path.append(__file__.rsplit("/", 3)[0])
