import random
import struct
import unittest
from pathlib import Path

from processes import IS_WINDOWS, Case
from subjects import IS_STAND_IN, KERNELS, PLUGIN, limit_files, only_host, only_linux

can_place = PLUGIN in ("host", "cuda")


class Replays(Case):
    def record(self, *command, **more):
        _, self.errors = self.call(*command, GANTRY_RECORD=self.folder / "saved/here", **more)
        return sorted((self.folder / "saved/here").iterdir())

    def replay(self, *arguments, status=0, **more):
        return self.call("gantry", "replay", "--repeat=1", *arguments, status=status, **more)[0]

    def test_the_demo_is_verified(self):
        files = self.record("gantry-demo", KERNELS / "demo.bin")
        lines = self.replay(self.folder / "saved/here").splitlines()
        self.assertEqual(len(lines), len(files))
        self.assertRegex(lines[0], rf"00001-attract-\d+.launch: attract on {PLUGIN}:0: verified; ")
        self.assertRegex(lines[-1], r"sum on .*: verified; [\d.]+ us")

    def test_globals_and_graphs_are_recorded_privately(self):
        files = self.record("subject", "work")
        self.assertEqual([file.name.split("-")[1] for file in files], ["scale"] * 3 + ["poke"])
        self.assertEqual(self.replay(*files).count("verified;"), 4)
        if not IS_WINDOWS:
            self.assertEqual(
                [path.stat().st_mode & 0o77 for path in (files[0], files[0].parent)], [0, 0]
            )

    @only_host
    def test_launches_can_be_chosen_and_add_to_a_folder(self):
        self.assertEqual(len(self.record("subject", "many", 2000)), 10)
        self.assertEqual(self.errors.count("only the first 10 launches of poke on host:0"), 1)
        choice = {"GANTRY_RECORD_KERNELS": "walk, s*a*e", "GANTRY_RECORD_LAUNCHES": "2-"}
        files = self.record("subject", "work", **choice)
        self.assertEqual([file.name[:11] for file in files[10:]], ["00011-scale", "00012-scale"])
        output, _ = self.call("subject", status=1, GANTRY_RECORD="x", GANTRY_RECORD_LAUNCHES="3-2")
        self.assertIn("not a range", output)

    def test_the_shape_can_change(self):
        (file,) = self.record("subject", "scale", 1000)
        self.assertEqual(self.replay(file, file, "--group-size=100,1").count("verified;"), 2)
        output = self.replay(file, "--groups=15", status=1)
        self.assertIn(
            "40 word(s) differ, the first at byte 3840 of the allocation of argument 0", output
        )
        self.assertIn("too large", self.replay(file, "--group-size=5000", status=1))

    @unittest.skipIf(IS_STAND_IN, "a stand-in runs the same code whatever the image")
    def test_the_image_can_change_within_a_tolerance(self):
        (file,) = self.record("subject", "scale", 1000)
        image = "--image", KERNELS / "changed.bin"
        self.assertRegex(
            self.replay(file, *image),
            r"verified within a tolerance, with 1000 value\(s\) off by up to 1",
        )
        self.assertIn("differ", self.replay(file, *image, "--tolerance=1e-6", status=1))

    @unittest.skipIf(PLUGIN == "host", "the other plugins' tests include the host")
    def test_it_replays_on_another_backend(self):
        self.record("gantry-demo", KERNELS / "demo.bin", GANTRY_RECORD_LAUNCHES=1)
        self.record("subject", "work", GANTRY_DEVICES="host", GANTRY_RECORD_LAUNCHES=1)
        for plugin in ("host", PLUGIN):
            output = self.replay("saved/here", GANTRY_DEVICES=plugin)
            self.assertNotIn("FAILED", output)
            self.assertIn(f"attract on {plugin}:0: verified", output)
            self.assertIn(f"scale on {plugin}:0: verified", output)

    def test_pointers_in_memory_need_their_addresses(self):
        (file,) = self.record("subject", "walk", 6, GANTRY_DEVICES="host")
        self.assertLess(file.stat().st_size, 20_000_000)  # Without what the kernel cannot reach.
        output = self.replay(file, status=0 if can_place else 1)
        self.assertRegex(output, "verified;" if can_place else "holds pointers, .* --relocate")
        self.assertIn("verified;", self.replay(file, "--relocate"))

    @unittest.skipUnless(can_place and not IS_STAND_IN, "it needs the driver's own addresses")
    def test_pointers_replay_on_their_own_device(self):
        self.assertIn("verified;", self.replay(*self.record("subject", "walk", 6)))

    def test_the_end_of_a_buffer_stays_its_end(self):
        self.assertIn("verified;", self.replay(*self.record("subject", "measure")))

    def test_what_kernels_have_allocated_is_recorded(self):
        (file,) = self.record("subject", "heap", GANTRY_RECORD_KERNELS="walk")
        self.assertIn("verified;", self.replay(file, "--relocate"))

    def test_a_pointer_to_a_global_needs_relocation(self):
        (file,) = self.record("subject", "global-pointer")
        self.assertIn("verified;", self.replay(file, "--relocate"))

    def test_a_fault_is_recorded_and_happens_again(self):
        _, file = self.record("subject", "trap", status=1)
        lines = self.replay(file, file.parent, status=1).splitlines()
        self.assertEqual(["FAILED" in line for line in lines], [True, False, True], lines)

    @only_host
    def test_a_file_that_is_cut_newer_or_damaged_is_refused(self):
        (file,) = self.record("subject", "scale", 1000)
        whole = file.read_bytes()
        cases = [(whole[:size], "truncated") for size in (0, 5, 23, 24, 100, len(whole) - 1)]
        cases.append((whole[:8] + struct.pack("<I", 2) + whole[12:], "format version 2"))
        cases.append((b"#!/bin/sh\n" * 9, "not a recording"))
        for at in [24, 40, 48, *random.Random(1).sample(range(1000, len(whole) - 5000), 20)]:
            cases.append((whole[:at] + bytes([whole[at] ^ 64]) + whole[at + 1 :], "damaged"))
        paths = [self.write(f"{n}.launch", contents) for n, (contents, _) in enumerate(cases)]
        for line, (_, words) in zip(self.replay(*paths, status=1).splitlines(), cases, strict=True):
            self.assertIn(words, line)
        _, errors = self.call("gantry", "replay", "saved", status=1)
        self.assertIn("there is no recording in saved", errors)

    @only_host
    @only_linux
    def test_a_full_disk_leaves_no_half_file(self):
        self.assertEqual(
            self.record("subject", "scale", 1_000_000, before=limit_files(2**21)), []
        )
        self.assertRegex(self.errors, "cannot save .*: File too large")
        (file,) = self.record("subject", "scale", 1_000_000, before=limit_files(6 * 2**20))
        self.assertIn("did not see it end", self.replay(file, status=1))

    @only_host
    def test_each_format_version_still_replays(self):
        output = self.replay(
            Path(__file__).with_name("recordings"), "--image", KERNELS / "subject.bin"
        )
        self.assertRegex(output, r"version-1.launch: scale on host:0: verified;")
