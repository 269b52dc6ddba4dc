import os
import re
import unittest

from processes import IS_WINDOWS, Case
from subjects import IS_STAND_IN


@unittest.skipIf(IS_STAND_IN, "a stand-in does not run the instrumented code")
class Profiles(Case):
    def test_llvm_reads_the_counts(self):
        for ending in ["shutdown"] if IS_WINDOWS else ["shutdown", "exit"]:
            self.call("subject", "profile", ending, GANTRY_PROFILE=self.folder / ending)
            (raw,) = (self.folder / ending).iterdir()
            profdata = os.environ["LLVM_PROFDATA"]
            self.tool(profdata, "merge", raw, "-o", "merged")
            shown = self.tool(profdata, "show", "--all-functions", "--counts", "merged")
            counts = re.search(
                r"scale\w*(?:@\S*)?:\n.*\n.*\n.*count: (\d+)\n.*counts: \[(.*)\]", shown
            )
            self.assertEqual(counts.groups(), ("1024", "1, 24"), shown)

    def test_an_ordinary_program_writes_none(self):
        self.call("subject", "scale", 10)
        self.assertEqual(list(self.folder.iterdir()), [])
