"""What Gantry's speed is held to."""

import re
from dataclasses import dataclass

CUDA = ("CUDA", "CUDA pool")


@dataclass(frozen=True)
class Target:
    """On work that matches, Gantry is `ratio` times as fast as the best of `peers`."""

    suite: str
    work: str
    peers: tuple[str, ...]
    ratio: float
    # The peers' work, if it is not the same: a replacement for the match of `work`.
    against: str = r"\g<0>"
    as_geometric_mean: bool = False

    def match(self, work: str) -> str | None:
        """The peers' work to compare with, if this target applies."""
        found = re.fullmatch(self.work, work)
        return found.expand(self.against) if found else None


TARGETS = [
    Target("gpu", "launch-wait", ("liboffload",), 2),
    Target("gpu", "launch-wait", CUDA, 1 / 1.03),
    Target("gpu", "allocate/.*", ("liboffload", "CUDA pool"), 3),
    Target("list", "list-devices", CUDA, 1 / 1.05),
    Target("gpu", "chain/1000?", CUDA, 2),
    Target("gpu", "chain/10", CUDA, 1.5),
    Target("gpu", "chain/10", ("liboffload",), 2),
    Target("gpu", "(unrepeated|long-kernel)/.*", CUDA, 1 / 1.03),
    Target("gpu", "graph.*", CUDA, 1 / 1.05),
    Target("gpu", r"\w+-(pageable|unaligned|fresh)/.*", CUDA, 1),
    Target("gpu", r"\w+-pageable/1M", CUDA, 1.3),
    Target("gpu", r"\w+-pageable/(16M|256M)", CUDA, 2),
    Target("gpu", r"(\w+)-pageable/256M", CUDA, 1 / 1.3, against=r"\1-pinned/256M"),
    Target("gpu", r"(fill-\w+)/.*", CUDA, 1 / 1.5, against=r"\1/4"),
    Target("gpu", "host-function", ("liboffload",), 2),
    Target("gpu", "host-function", CUDA, 1),
    Target("gpu", "step/.*", CUDA, 1),
    Target("gpu", "step/(1K|256K|16M)", CUDA, 2, as_geometric_mean=True),
    Target("gpu", "(stencil|pipeline)/.*", CUDA, 2),
    Target("gpu", "threads/.*", CUDA, 1),
    Target("null", "null-launch.*", ("liboffload",), 2),
    Target("cpu", "launch-wait", ("PoCL",), 5),
    Target("cpu", "back-to-back", ("PoCL",), 4),
    Target("cpu", "(saxpy|n-body)/.*", ("PoCL",), 1),
    Target("opencl", "launch-wait", ("OpenCL",), 1 / 1.05),
    Target("opencl", "allocate/.*", ("OpenCL",), 3),
    Target("images", "jit-again/.*", ("liboffload",), 10),
    Target("null-images", "jit-again/.*", ("liboffload",), 10),
    Target("images", r"select/\w+", CUDA, 20, against="load"),
    Target("host-images", r"select/\w+", ("dlopen",), 20, against="load"),
    Target("services", "printf/100000", CUDA, 1),
]

TRACE_NANOSECONDS = 100
STARTUP_EXTRA_MICROSECONDS = 1000
STARTUP_RESIDENT_KIB = 5 * 1024
LOADER_BYTES = 1_000_000
LOADER_MAY_NEED = re.compile(r"(libstdc\+\+|libm|libgcc_s|libc|ld-linux[\w-]*)\.so\.\d+")
