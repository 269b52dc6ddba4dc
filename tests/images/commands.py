"""What the tests of the command's image tools share."""

import json
import os
import unittest
from pathlib import Path

import processes
from processes import BUILD

SAMPLES = BUILD / "kernels/samples"
SAXPY = Path(__file__).resolve().parents[2] / "examples/saxpy/kernels.cpp"
POCL = os.environ["SPIRV_POCL"]


def needs_plugin(name):
    path = BUILD / f"lib/gantry/plugins-1/gantry-{name}.so"
    return unittest.skipUnless(path.exists(), f"no {name} plugin")


needs_pocl = unittest.skipUnless(Path(POCL).exists(), "no PoCL that runs SPIR-V")


class Case(processes.Case):
    def inspect(self, path, status=0, **environment):
        output, _ = self.call("gantry", "inspect", "--json", path, status=status, **environment)
        return json.loads(output)

    def sample(self, name):
        if not (SAMPLES / name).exists():
            self.skipTest(f"the compiler of {name} is not installed")
        return SAMPLES / name

    def bundle(self, *paths):
        self.call("gantry", "build", "-o", "bundle", *(f"--image={path}" for path in paths))
        return self.folder / "bundle"
