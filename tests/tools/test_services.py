"""A kernel that a service ends takes a GPU's context along, so each of these has a process."""

import unittest
from pathlib import Path

from processes import Case
from subjects import IS_STAND_IN, KERNELS, PLUGIN

SOURCE = Path(__file__).parents[1] / "conformance/service_kernels.cpp"


class Failures(Case):
    def test_an_assertion_gives_its_file_line_and_work_item(self):
        lines = SOURCE.read_text().splitlines()
        (line,) = [n for n, text in enumerate(lines, 1) if "GANTRY_ASSERT" in text]
        for tools in ({}, {"GANTRY_CHECK": 1}):
            output, _ = self.call("subject", "service", "assert", status=1, **tools)
            self.assertRegex(
                output,
                rf"GANTRY_ERROR_DEVICE_FAULT: .*service_kernels.cpp:{line}: the assertion "
                r"`global_id\(0\) != limit` failed in work-item \(6, 0, 0\) of group \(2, 0, 0\)",
            )
            self.assertTrue(output.startswith("before\n"))
            if PLUGIN != "cuda":  # Another queue has gone on.
                self.assertIn("item 0 says", output)

    def test_what_was_printed_before_a_trap_is_out(self):
        output, _ = self.call("subject", "last-words", status=1)
        self.assertEqual(output.splitlines(), [f"line {n}" for n in range(500)])

    @unittest.skipIf(IS_STAND_IN, "a stand-in runs no destructor")
    def test_destructors_have_services_and_constructors_do_not(self):
        output, _ = self.call("subject", "launch", KERNELS / "farewell.bin")
        self.assertEqual(output, "at first -1, and then 42\n")

    def test_misuse_fails_the_queue_and_says_why(self):
        for how, words in {
            "unknown": "NOT_FOUND: a kernel called the host function 'mix'",
            "mismatch": "KERNEL_ARGUMENTS: the size of argument 0 of the host function 'mix' is 4",
            "throw": "HOST_FUNCTION: the host function 'mix' returned",
            "free": "INVALID_POINTER: a kernel freed 0x",
            "long": "OUT_OF_RANGE: a kernel's printf or call has more than 16384 bytes",
        }.items():
            self.assertIn(words, self.call("subject", "service", how, status=1)[0])
