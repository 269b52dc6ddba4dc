"""Where plugins and vendors' DLLs come from, and what happens to bad ones."""

import re
import shutil

from installation import BUILD, Case
from processes import on_windows

VENDORS = {"cuda": "nvcuda.dll", "level_zero": "ze_loader.dll", "opencl": "OpenCL.dll"}
KEY = r"SOFTWARE\Gantry\Plugins-1"


class Vendors(Case):
    def test_each_vendors_dll_is_a_delay_import_and_the_rest_are_the_systems(self):
        for file in [self.bin / "gantry.dll", *self.plugins.glob("*.dll")]:
            listing = self.tool("llvm-readobj-22", "--coff-imports", file)
            eager = re.findall(r"^Import \{\n +Name: (\S+)", listing, re.MULTILINE)
            delayed = re.findall(r"^DelayImport \{\n +Name: (\S+)", listing, re.MULTILINE)
            if vendor := VENDORS.get(file.stem.removeprefix("gantry-")):
                self.assertEqual(delayed, [vendor], file)
            self.assertIn("KERNEL32.dll", eager)
            self.assertLessEqual(
                set(eager), {"KERNEL32.dll", "ADVAPI32.dll", "msvcrt.dll", "ntdll.dll"}, file
            )

    def test_an_absent_dll_is_named_and_not_taken_from_the_current_directory_or_the_path(self):
        for name in ("nvcuda.dll", "ze_loader.dll"):
            shutil.copy(BUILD / "bin" / name, self.folder)
        plugins = self.info(WINEPATH=self.folder, WINEDLLOVERRIDES="opencl=")
        for plugin, dll in VENDORS.items():
            self.assert_plugin(plugins, plugin, "no driver", f"cannot be loaded: {dll}: ")

    def test_a_missing_export_is_named_or_turns_off_one_feature(self):
        def without(dll, function):
            whole = (BUILD / "bin" / dll).read_bytes()
            hidden = whole.replace(f"{function}\0".encode(), f"{function[:-1]}_\0".encode())
            (self.bin / dll).write_bytes(hidden)
            return self.info()

        self.assert_plugin(without("nvcuda.dll", "cuGraphLaunch"), "cuda", "loaded")
        (self.prefix / "kernels").symlink_to(BUILD / "kernels")
        conform = self.bin / shutil.copy(BUILD / "bin/gantry-conform.exe", self.bin)
        _, errors = self.call(conform, "[graphs]", GANTRY_DEVICES="cuda:0")
        self.assertRegex(errors, r"[1-9]\d* passed, 0 unsupported")

        plugins = without("nvcuda.dll", "cuLaunchKernel")
        self.assert_plugin(plugins, "cuda", "no driver", "it has no cuLaunchKernel")
        plugins = without("ze_loader.dll", "zeMemFree")
        self.assert_plugin(plugins, "level_zero", "no driver", "it has no zeMemFree")
        self.make_dll(self.bin / "OpenCL.dll", "__declspec(dllexport) int clBuildProgram;")
        plugins = self.info(WINEDLLOVERRIDES="opencl=n")
        self.assert_plugin(plugins, "opencl", "no driver", "it has no clCreateBuffer")


class Plugins(Case):
    def place(self, folder, name):
        """A working plugin."""
        (self.folder / folder).mkdir(exist_ok=True)
        shutil.copy(self.plugins / "gantry-host.dll", self.folder / folder / f"gantry-{name}.dll")
        return on_windows(self.folder / folder)

    def register(self, root, folder):
        reg = r"C:\windows\system32\reg.exe"
        self.tool("wine", reg, "add", f"{root}\\{KEY}", "/v", "Vendor", "/d", folder, "/f")
        self.addCleanup(self.tool, "wine", reg, "delete", f"{root}\\{KEY}", "/f")

    def test_each_bad_file_is_skipped_with_a_reason(self):
        entry = "__declspec(dllexport) int gantry_plugin_entry(void) { return %s; }"
        self.make_dll(self.plugins / "gantry-narrow.dll", entry % 1, processor="i686")
        self.make_dll("gone.dll", "__declspec(dllexport) int help(void) { return 1; }")
        needy = "int help(void);" + entry % "help()"
        self.make_dll(self.plugins / "gantry-needy.dll", needy, "gone.lib")
        shutil.copy(self.folder / "gone.dll", self.plugins / "gantry-other.dll")
        (self.plugins / "gantry-text.dll").write_text("hello")
        (self.plugins / "gantry-folder.dll").mkdir()
        whole = (self.plugins / "gantry-host.dll").read_bytes()
        (self.plugins / "gantry-cut.dll").write_bytes(whole[: len(whole) // 4])
        plugins = self.info()
        for name, words in [
            ("narrow", "for i386, not a 64-bit one"),
            ("needy", "it needs gone.dll"),  # Which is in the current directory.
            ("other", "gantry_plugin_entry"),
            ("text", "not a DLL"),
            ("folder", "cannot be read"),
            ("cut", "truncated"),
        ]:
            self.assert_plugin(plugins, name, "broken", words)
        shutil.copy(self.folder / "gone.dll", self.plugins)
        self.assertIn("refused this version", self.info()["needy"]["reason"])

    def test_the_path_comes_first_and_takes_no_relative_folder(self):
        first, second = self.place("一 folder", "host"), self.place("二", "插件")
        self.place(".", "here")
        self.place("below", "below")
        plugins = self.info(GANTRY_PLUGIN_PATH=f'"{first}";;.;below;{second}', GANTRY_LOG="warning")
        self.assertEqual(plugins["host"]["path"], first + r"\gantry-host.dll")
        self.assert_plugin(plugins, "插件", "loaded")
        self.assertFalse({"here", "below"} & set(plugins))
        self.assertIn("below: it is not a full path", self.errors)

    def test_a_path_may_start_with_two_backslashes(self):
        folder = "\\\\?\\" + self.place("far", "far")
        self.assert_plugin(self.info(GANTRY_PLUGIN_PATH=folder), "far", "loaded")

    def test_an_elevated_process_takes_only_the_machines_key_and_says_so(self):
        self.info(elevated=True)
        self.assertEqual(self.errors, "")
        self.register("HKLM", self.place("厂商", "machine"))
        self.register("HKCU", self.place("mine", "user"))
        settings = {"GANTRY_PLUGIN_PATH": self.place("listed", "listed"), "GANTRY_DEVICES": "!cuda"}
        plugins = self.info(**settings)
        for name in ("machine", "user", "listed"):
            self.assert_plugin(plugins, name, "loaded")
        self.assertEqual((plugins["cuda"]["state"], self.errors), ("excluded", ""))

        plugins = self.info(elevated=True, **settings)
        self.assert_plugin(plugins, "machine", "loaded")
        self.assert_plugin(plugins, "cuda", "no driver")
        self.assertFalse({"user", "listed"} & set(plugins))
        for words in ("is elevated", *settings, f"HKEY_CURRENT_USER\\{KEY}"):
            self.assertIn(words, self.errors)
