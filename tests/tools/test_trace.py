import json
import time
from collections import Counter

from processes import BUILD, Case
from subjects import KERNELS, PLUGIN, limit_files, only_host, only_linux


class Traces(Case):
    def events(self, name="run.json"):
        return json.loads((self.folder / name).read_bytes().decode())["traceEvents"]

    def trace(self, *command, **more):
        _, self.errors = self.call(*command, GANTRY_TRACE=self.folder / "run.json", **more)
        events = sorted(self.events(), key=lambda event: event.get("ts", 0))
        return events, Counter(event["name"] for event in events if event["ph"] == "X")

    def test_it_has_calls_by_thread_work_by_queue_and_memory(self):
        events, counts = self.trace("subject", "work")
        for name, count in {"scale": 3, "poke": 1, "Fill": 2, "gantry_launch": 3}.items():
            self.assertEqual(counts[name], count, name)
        named = {event["name"]: event for event in events}
        self.assertNotEqual(named["gantry_graph_replay"]["tid"], named["gantry_launch"]["tid"])
        self.assertEqual(named["gantry_event_destroy"]["args"]["status"][13:], "INVALID_HANDLE")
        self.assertEqual(named["scale"]["args"], {"groups": 1563, "group_size": 64})
        self.assertEqual(named["Copy to device"]["args"], {"bytes": 400_000})
        self.assertGreater(named["Host function"]["dur"], 19_000)
        self.assertTrue(named["process_name"]["args"]["name"].startswith(PLUGIN + ":0 "))

        work = [event for event in events if "cat" in event]
        self.assertEqual([event["cat"] for event in work[:4]], ["fill", "copy", "kernel", "copy"])
        for earlier, later in zip(work, work[1:]):
            self.assertLessEqual(earlier["ts"] + earlier["dur"], later["ts"] + 0.002)
        self.assertGreaterEqual(named["scale"]["ts"], named["gantry_launch"]["ts"])
        self.assertLess(work[-1]["ts"], named["gantry_event_destroy"]["ts"])
        in_use = [event["args"]["bytes"] for event in events if event["name"] == "Device memory"]
        self.assertEqual((max(in_use), min(in_use)), (400_000, 0))

        self.assertRegex(self.errors, rf"\n +[\d.]+ +3 +[\d.]+ +{PLUGIN}:0 +scale\n")
        self.assertRegex(self.errors, r"\n +[\d.]+ +3 +[\d.]+ +[\d.]+ +\S+ +Copy to host\n")

    def test_it_works_on_the_demo(self):
        _, counts = self.trace("gantry-demo", KERNELS / "demo.bin")
        self.assertEqual((counts["attract"] % 2, counts["sum"] > 0), (0, True))

    def test_it_needs_no_shutdown_and_outlasts_one(self):
        for scenario, launches in (("work exit", 3), ("twice", 6)):
            self.assertEqual(self.trace("subject", *scenario.split())[1]["scale"], launches)
            self.assertEqual(self.errors.count("Total ms"), launches / 3)

    @only_host
    @only_linux
    def test_it_is_whole_after_an_exit_while_other_threads_call(self):
        for _ in range(10):
            self.assertEqual(self.trace("subject", "work", "busy")[1]["scale"], 3)

    def test_a_long_run_loses_nothing(self):
        _, counts = self.trace("subject", "many", 60_000)
        self.assertEqual((counts["gantry_free"], counts["poke"]), (60_001, 600))

    @only_host
    @only_linux
    def test_it_is_whole_while_the_program_runs_and_others_get_their_own(self):
        running = self.start("subject", "work", "stay", GANTRY_TRACE="run.json")
        running.stdout.readline()
        other = self.start("subject", "scale", 10, GANTRY_TRACE="run.json")
        self.finish(other)
        for _ in range(200):
            if b"gantry_event_destroy" in (self.folder / "run.json").read_bytes():
                break
            time.sleep(0.05)
        time.sleep(0.1)
        running.kill()
        self.finish(running, -9)
        for name, count in (("run.json", 3), (f"run.{other.pid}.json", 1)):
            self.assertEqual([event["name"] for event in self.events(name)].count("scale"), count)

    @only_host
    @only_linux
    def test_any_name_stays_text(self):
        source = "#include <gantry/kernel.h>\nGANTRY_KERNEL(k, int*, int) {}"
        name = b'a"\\\n\xff' + "内".encode()
        self.write("k.cpp", source)
        self.tool("clang++-22", "-std=c++20", "-fPIC", f"-I{BUILD}/include", "-c", "k.cpp")
        self.tool("objcopy", b"--redefine-sym=gantry_kernel_k=gantry_kernel_" + name, "k.o")
        self.tool("clang++-22", "-shared", "k.o", "-o", "k.so")
        _, counts = self.trace("subject", "launch", "k.so")
        self.assertEqual(counts[name.decode(errors="replace")], 1)
        self.assertIn('a"\\\\x0a', self.errors)

    @only_host
    @only_linux
    def test_a_full_disk_ends_it_and_not_the_program(self):
        _, counts = self.trace("subject", "many", 60_000, before=limit_files(3_000_000))
        self.assertIn("run.json ends here: File too large", self.errors)
        self.assertLess(counts["gantry_free"], 60_000)

    @only_host
    def test_a_bad_path_is_an_error(self):
        output, _ = self.call("subject", status=1, GANTRY_TRACE="no/run.json")
        self.assertIn("GANTRY_TRACE: cannot write no/run.json", output)
