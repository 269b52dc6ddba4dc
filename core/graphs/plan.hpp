// A graph's recording, made ready to replay. Queued replays share it, so it never changes.
#pragma once

#include "copies/copy.hpp"
#include "copies/fill.hpp"
#include "graphs/native_graph.hpp"
#include "programs/program.hpp"

#include <deque>
#include <variant>

namespace gantry::core {

struct RecordedLaunch {
  KernelReference target;
  gantry_shape shape;
  size_t offset; // Of its argument block among those of the graph.
};

using GraphNode = std::variant<RecordedLaunch, Copy, Fill>;
using GraphArguments = std::shared_ptr<const std::vector<std::byte>>;

class Plan : public std::enable_shared_from_this<Plan> {
public:
  Plan(Context& context, std::vector<GraphNode> nodes)
      : context_(context), nodes_(std::move(nodes)) {}

  // Joins each run of nodes that the plugin can take into one native graph.
  Status build(const std::byte* arguments);

  Status replay(gantry_queue queue, const GraphArguments& arguments);

private:
  // One node, or a native graph of several.
  struct Part {
    const GraphNode* node = nullptr;
    size_t offset = 0;
    std::mutex mutex;
    NativeGraph graph;
    std::set<Server*> servers; // Of the graph's kernels.
  };

  bool add_to(NativeGraph::Builder& builder, const GraphNode& node) const;
  Status check_memory() const;
  Status submit(Submission& submission, Part& part, const GraphArguments& arguments);

  Context& context_;
  const std::vector<GraphNode> nodes_;
  std::vector<const GraphNode*> transfers_;
  std::deque<Part> parts_;
};

} // namespace gantry::core
