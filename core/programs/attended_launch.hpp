// A launch that something else takes part in: the server of a kernel that calls the host, or a
// tool.
#pragma once

#include "programs/program.hpp"

namespace gantry::core {

struct Submission;

// The launch has been checked. With `owner`, which keeps a graph's kernel alive, it is not batched.
Status submit_attended(Submission& submission, const Kernel& kernel, const gantry_shape& shape,
                       std::vector<std::byte> arguments, const KernelReference* owner = nullptr);

} // namespace gantry::core
