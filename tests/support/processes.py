"""Runs the programs of the build in BUILD, from an awkward path. Those for Windows run on Wine."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
IS_WINDOWS = (BUILD / "bin/gantry.exe").exists()


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


def as_word(value):
    return on_windows(value) if IS_WINDOWS and isinstance(value, Path) else str(value)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" 内核 ü")))

    def start(self, program, *arguments, elevated=False, before=None, **variables):
        """`program` is a path, or a name in the build."""
        if not isinstance(program, Path):
            program = BUILD / "bin" / (program + ".exe" * IS_WINDOWS)
        launcher = ["wine"] if elevated else ["wine", BUILD / "bin/as-user.exe"]
        return subprocess.Popen(
            [*launcher * IS_WINDOWS, *map(as_word, (program, *arguments))],
            env=os.environ
            | {"LC_ALL": "C.UTF-8"}
            | {name: as_word(value) for name, value in variables.items()},
            cwd=self.folder,
            preexec_fn=before,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )

    def finish(self, process, status=0):
        output, errors = process.communicate(timeout=300)
        self.assertEqual(process.returncode, status, output + errors)
        return output, errors

    def call(self, *command, status=0, **variables):
        """The output and the errors."""
        return self.finish(self.start(*command, **variables), status)

    def tool(self, *command):
        """One of this system's own."""
        return subprocess.check_output(command, cwd=self.folder, text=True)

    def write(self, name, contents):
        path = self.folder / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path
