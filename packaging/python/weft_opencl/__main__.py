"""The `weft` command of the wheel, which replaces Python with the native program."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these signals, and the programs that `weft` starts would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bin", "weft"), ["weft", *sys.argv[1:]])


if __name__ == "__main__":
    main()
