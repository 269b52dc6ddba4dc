#include "runtime.hpp"

#include "devices/context.hpp"
#include "memory/foreign.hpp"
#include "queues/queue.hpp"

namespace gantry::core {

Status Runtime::finish_all_work() {
  const auto is_done = [](const auto& queue) {
    return queue->timeline.is_settled(queue->issued());
  };
  do {
    GANTRY_TRY(busy_queues.finish(nullptr));
  } while (!std::ranges::all_of(queues.all(), is_done));
  return GANTRY_OK;
}

void Runtime::close() {
  for (const auto& queue : queues.all()) queue->close();
  watcher.stop();
  copy_team.stop();
  threads.stop();
  retirement.collect();
  tools.finish();
  busy_queues.clear();
  graphs.clear();
  events.clear();
  queues.clear();
  kernels.clear();
  programs.clear();
  bundles.clear();
  release_all_foreign_memory();
  for (const auto& device : devices.all()) device->close();
}

} // namespace gantry::core
