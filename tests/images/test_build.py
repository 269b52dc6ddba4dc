"""gantry build."""

import subprocess

from commands import POCL, SAMPLES, SAXPY, Case, needs_pocl


class Build(Case):
    def targets(self, *options):
        self.call("gantry", "build", SAXPY, "-o", "out", *options)
        images = self.inspect("out")["images"]
        return [image.get("target", image["format"]) for image in images]

    def test_targets_narrow_or_add(self):
        self.assertEqual(
            self.targets("-t", "spirv,gfx1100", "-t", "spirv"), ["kernel64", "gfx1100"]
        )
        added = self.targets("--target", "+compute_90a")
        self.assertEqual((added[0], added[-1]), ("x86_64", "sm_90a"))
        self.assertLessEqual({"sm_50", "gfx12-generic", "kernel64", "llvm-bitcode"}, set(added))

    @needs_pocl
    def test_one_file_runs_on_the_host_and_as_spirv_and_llvm_reads_it(self):
        count = len(self.targets())
        for device in ("host", "opencl"):
            output, _ = self.call("saxpy", "out", GANTRY_DEVICES=device, OCL_ICD_VENDORS=POCL)
            self.assertTrue(output.startswith("0 of"))
        listing = subprocess.check_output(["llvm-objdump-22", "--offloading", self.folder / "out"])
        self.assertEqual(listing.count(b"OFFLOADING IMAGE"), count)

    def test_source_as_users_save_it_gives_the_same_file(self):
        text = SAXPY.read_text()
        results = []
        for contents in (text, "\ufeff" + text.replace("\n", "\r\n").rstrip()):
            self.write("-a $b #c.cpp", contents)
            self.call("gantry", "build", "-t", "host,ptx,spirv", "-o", "out", "--", "-a $b #c.cpp")
            results.append((self.folder / "out").read_bytes())
        self.assertEqual(*results)

    def test_only_a_source_with_destructors_pays_for_them(self):
        lifetime = SAXPY.parents[2] / "tests/conformance/lifetime_kernels.cpp"
        for source in (SAXPY, lifetime):
            for target in ("ptx", "gfx90a", "nvptx-bitcode"):
                self.call("gantry", "build", source, "-t", target, "-o", "out")
                has_them = b"run_destructors" in (self.folder / "out").read_bytes()
                self.assertEqual(has_them, source == lifetime, target)

    def test_options_reach_the_compiler_and_headers_the_depfile(self):
        (self.folder / "my headers").mkdir()
        self.write(
            "my headers/name.h", "#include <gantry/kernel.h>\nGANTRY_KERNEL(NAME, int unused) {}"
        )
        self.write("k.cpp", "#include <name.h>")
        options = [
            "-I",
            "my headers",
            "-DNAME=given",
            "--flag=-Wunused-parameter",
            "--depfile=deps",
        ]
        _, errors = self.call(
            "gantry", "build", "k.cpp", "-o", "my out", "-t", "ptx,gfx90a", *options
        )
        self.assertEqual(errors.count("warning: unused parameter"), 1)
        self.assertEqual(self.inspect("my out")["images"][1]["kernels"][0]["name"], "given")
        rules = (self.folder / "deps").read_text()
        self.assertTrue(rules.startswith("my\\ out:") and "my\\ headers/name.h" in rules, rules)

    def test_a_failure_names_its_cause_and_loses_nothing(self):
        self.write("out", "before")
        self.write("bad.cpp", "#include <gantry/kernel.h>\nGANTRY_KERNEL(k) { gantry::trap(); }")
        cut = self.write("cut", (SAMPLES / "all.so").read_bytes()[:5000])
        for arguments, words in [
            (["bad.cpp", "-t", "host,spirv"], "does not compile for the target spirv"),
            (["bad.cpp", "-t", "vax"], "no target 'vax'"),
            (["bad.cpp", "--compiler", "no-clang"], "no-clang was not found"),
            (["missing.cpp"], "No such file"),
            (["out"], "would be overwritten"),
            ([], "neither a source nor"),
            (["--image", cut, "--embed", "not a name"], "not a C name"),
        ]:
            with self.subTest(words):
                self.assertIn(
                    words, self.call("gantry", "build", "-o", "out", *arguments, status=1)[1]
                )
                self.assertEqual((self.folder / "out").read_text(), "before")
        _, errors = self.call("gantry", "build", "--image=cut", "-o", "/dev/full", status=1)
        self.assertIn("No space left", errors)
