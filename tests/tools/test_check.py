import json

from processes import Case
from subjects import KERNELS, only_host, stack

ALLOCATED = stack(r"The 400 bytes at .* were allocated at", "allocation")
FREED = stack("They were freed at", "free")


class Checks(Case):
    def check(self, *arguments, status, setting="1"):
        """The program's own error, and the report."""
        return self.call("subject", *arguments, status=status, GANTRY_CHECK=setting)

    def assert_all(self, text, *patterns):
        for pattern in patterns:
            self.assertRegex(text, pattern)

    def test_a_sound_program_gets_no_report(self):
        for setting in ("1", "exact"):
            for scenario in (["work"], ["walk", 5], ["poke", 99]):
                self.assertEqual(self.check(*scenario, status=0, setting=setting)[1], "")
        self.assertEqual(self.call("gantry-demo", KERNELS / "demo.bin", GANTRY_CHECK=1)[1], "")

    def test_nothing_is_cached_or_batched(self):
        for setting in ("1", "exact"):
            self.assertEqual(self.check("usage", status=0, setting=setting)[0].split(), ["10", "0"])

    def test_a_double_free(self):
        for text in self.check("free-freed", status=1):
            self.assert_all(text, "freed already", ALLOCATED, FREED)
            self.assertRegex(text, stack("The call is at", "second free"))

    def test_a_use_after_free(self):
        for scenario, words in (
            ("copy-freed", "points into"),
            ("poke-freed", "argument 0 of poke"),
        ):
            for text in self.check(scenario, status=1):
                self.assert_all(text, words + ".* freed", ALLOCATED, FREED)
        _, report = self.check("through-freed", 2, status=0)
        self.assert_all(report, "use after free: bytes 8 to 11 ", ALLOCATED, FREED)

    def test_an_overrun_by_a_copy(self):
        for text in self.check("copy", status=1):
            self.assert_all(text, "needs 404 bytes", ALLOCATED)

    def test_an_overrun_by_a_kernel(self):
        for index, words in ((100, "400 to 403"), (1123, "4492 to 4495"), (-1, "-4 to -1")):
            for text in self.check("poke", index, status=1):
                self.assert_all(text, f"overrun: bytes {words} .* poke", ALLOCATED)
                self.assertRegex(text, stack("It was launched at", "poke"))
        _, report = self.check("through", 100, status=0)
        self.assert_all(report, "overrun: bytes 400 to 403 .* before it was freed", ALLOCATED)

    @only_host
    def test_no_overrun_is_missed_where_addresses_come_round_again(self):
        self.assertEqual(self.check("overruns", status=0)[1].count("overrun: "), 300)

    def test_a_fault_comes_with_the_latest_launches(self):
        for text in self.check("trap", status=1):
            self.assertRegex(text, stack(r"latest launch was give_up, in \(1, 1, 1\) .*", "trap"))
            self.assertRegex(text, r"Before that was poke")

    def test_a_leak(self):
        _, report = self.check("leak", status=0)
        self.assert_all(report, "leak: 400 bytes in 1 ", stack("allocated at", "allocation"))

    def test_all_tools_work_together(self):
        tools = {"GANTRY_CHECK": 1, "GANTRY_TRACE": "run.json", "GANTRY_RECORD": "saved"}
        self.assertNotIn("check:", self.call("subject", "walk", 4, **tools)[1])
        self.assertIn('"walk"', json.dumps(json.loads((self.folder / "run.json").read_text())))
        self.assertNotIn(
            "check:", self.call("gantry", "replay", "--relocate", "saved", GANTRY_CHECK=1)[1]
        )

    @only_host
    def test_a_bad_setting_is_an_error(self):
        self.assertIn("not 0, 1 or exact", self.check("work", status=1, setting="yes")[0])
