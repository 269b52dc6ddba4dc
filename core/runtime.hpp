// Everything that lives from the first start to the last shutdown.
#pragma once

#include "copies/copy_team.hpp"
#include "devices/plugin_set.hpp"
#include "jit/disk_cache.hpp"
#include "memory/address_map.hpp"
#include "memory/retirement.hpp"
#include "queues/busy_queues.hpp"
#include "queues/watcher.hpp"
#include "support/handles.hpp"
#include "support/thread_pool.hpp"
#include "tools/tools.hpp"

#include <gantry/api/base.h>

namespace gantry::core {

class Event;
class Graph;
class Program;
struct Kernel;
struct OpenBundle;

struct Runtime {
  explicit Runtime(PluginSearch search) : plugin_set(std::move(search)) {}

  // Also the work that host functions add meanwhile.
  Status finish_all_work();

  // Releases everything, once no work is left. runtime() is still this one meanwhile.
  void close();

  HandleTable<gantry_queue, Queue, HandleKind::queue> queues;
  HandleTable<gantry_kernel, Kernel, HandleKind::kernel> kernels;
  HandleTable<gantry_device, Device, HandleKind::device> devices;
  HandleTable<gantry_event, Event, HandleKind::event> events;
  HandleTable<gantry_program, Program, HandleKind::program> programs;
  HandleTable<gantry_graph, Graph, HandleKind::graph> graphs;
  HandleTable<gantry_bundle, OpenBundle, HandleKind::bundle> bundles;
  HandleTable<gantry_platform, Platform, HandleKind::platform> platforms;
  HandleTable<gantry_plugin, Plugin, HandleKind::plugin> plugins;

  Tools tools;
  PluginSet plugin_set;
  AddressMap addresses;
  BusyQueues busy_queues;
  Retirement retirement;
  Watcher watcher;
  CopyTeam copy_team;
  ThreadPool threads;
  DiskCache cache;
  std::filesystem::path jit_helper;
};

inline std::atomic<Runtime*> current_runtime{nullptr};

// The reasons for which an API call cannot go straight to its function. Having no runtime, or one
// with tools, counts as one; so does each call of the application's that a kernel waits for.
inline std::atomic<uint32_t> detours{1};

inline Runtime& runtime() { return *current_runtime.load(std::memory_order_relaxed); }

} // namespace gantry::core
