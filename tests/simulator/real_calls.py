"""usage: real_calls.py NM ENGINE_ONLY_PROGRAM TEST_PROGRAM

A program that links only weir::engine leaves clocks, randomness and sleep to the system's
libraries. One that links the simulator defines them.
"""

import subprocess
import sys

CALLS = {
    "clock_gettime",
    "gettimeofday",
    "time",
    "nanosleep",
    "getrandom",
    "_ZNSt13random_device9_M_getvalEv",
}


def defined_in(nm, program):
    listed = subprocess.run([nm, "--defined-only", program], check=True, capture_output=True)
    return CALLS & {line.split()[-1] for line in listed.stdout.decode().splitlines()}


def main():
    nm, production, test = sys.argv[1:]
    assert defined_in(nm, production) == set(), defined_in(nm, production)
    assert defined_in(nm, test) == CALLS, defined_in(nm, test)


if __name__ == "__main__":
    main()
