"""What the tests of the tools share. GANTRY_DEVICES names the one plugin to test."""

import os
import resource
import unittest
from pathlib import Path

from processes import BUILD, IS_WINDOWS

KERNELS = BUILD / "kernels"
PLUGIN = os.environ["GANTRY_DEVICES"]
IS_STAND_IN = "STAND_IN_KERNELS" in os.environ
only_linux = unittest.skipIf(IS_WINDOWS, "it is about Linux")
only_host = unittest.skipIf(PLUGIN != "host", "no device plays a part")


def place_of(comment):
    """What a report says of the subject's line that ends in this comment."""
    if IS_WINDOWS:
        return r"subject\.exe\+0x"
    lines = Path(__file__).with_name("subject.cpp").read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if line.endswith("// " + comment)]
    return rf"subject\.cpp:{number}\b"


def stack(title, comment):
    return rf"{title}:\n(    .*\n)*?    .*{place_of(comment)}"


def limit_files(size):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit
