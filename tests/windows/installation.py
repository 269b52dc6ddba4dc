"""Each test runs an installation of the build in BUILD, under Wine, from an awkward path."""

import json
import os
from pathlib import Path

import processes
from processes import BUILD

KERNELS = BUILD / "kernels"
SOURCES = Path(__file__).resolve().parents[2]


class Case(processes.Case):
    def setUp(self):
        super().setUp()
        os.environ.pop("GANTRY_CACHE_MIB", None)
        self.prefix = self.folder / "安装 here"
        self.bin = self.prefix / "bin"
        self.plugins = self.bin / "gantry/plugins-1"
        self.tool("cmake", "--install", BUILD, "--prefix", self.prefix)

    def info(self, **variables):
        output, self.errors = self.call(self.bin / "gantry.exe", "info", "--json", **variables)
        report = json.loads(output)
        self.assertIn("host:0", [device["selector"] for device in report["devices"]])
        return {plugin["name"]: plugin for plugin in report["plugins"]}

    def assert_plugin(self, plugins, name, state, words=""):
        self.assertEqual(plugins[name]["state"], state, plugins[name]["reason"])
        self.assertIn(words, plugins[name]["reason"])

    def make_dll(self, path, source, *more, processor="x86_64"):
        (self.folder / "dll.c").write_text(source)
        flags = f"--target={processor}-pc-windows-msvc -fuse-ld=lld -nostdlib -shared -Wl,/noentry"
        self.tool("clang-22", *flags.split(), "dll.c", *more, "-o", path)
