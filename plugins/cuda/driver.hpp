// NVIDIA's driver, opened at run time.
#pragma once

#include "driver_functions.hpp"

#include <gantry/plugin_kit.hpp>

#include <cuda.h>
#include <cudaTypedefs.h>

#define GANTRY_CUDA(call) GANTRY_TRY(::gantry::cuda::check(::gantry::cuda::driver.call, #call))

namespace gantry::cuda {

struct Driver {
  gantry_status start();

  // NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declaration.
#define GANTRY_CUDA_MEMBER(member, symbol, Type) Type member = nullptr;
  GANTRY_CUDA_FIRST(GANTRY_CUDA_MEMBER)
  GANTRY_CUDA_REQUIRED(GANTRY_CUDA_MEMBER)
  GANTRY_CUDA_GRAPHS(GANTRY_CUDA_MEMBER)
  GANTRY_CUDA_PLACING(GANTRY_CUDA_MEMBER)
  GANTRY_CUDA_OPTIONAL(GANTRY_CUDA_MEMBER)
#undef GANTRY_CUDA_MEMBER

  int version = 0; // As in 12040 for 12.4.
  bool has_graphs = false, can_place = false;
};

inline Driver driver;

std::string version_text();

// `call` starts with the name of a member of Driver.
gantry_status report(CUresult result, std::string_view call, std::string_view details = {});

inline gantry_status check(CUresult result, const char* call) {
  if (result == CUDA_SUCCESS) [[likely]]
    return GANTRY_OK;
  return report(result, call);
}

// Makes a context current, and then leaves the thread as it was.
class Scope {
public:
  explicit Scope(CUcontext context) {
    CUcontext current = nullptr;
    driver.ctx_get_current(&current);
    // If this fails, so does the call that needs it.
    is_pushed_ = current != context && driver.ctx_push_current(context) == CUDA_SUCCESS;
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    CUcontext popped = nullptr;
    if (is_pushed_) driver.ctx_pop_current(&popped);
  }

private:
  bool is_pushed_;
};

// For calls that the driver otherwise refuses, and punishes, while any thread captures a stream.
class DespiteCaptures {
public:
  DespiteCaptures() { driver.thread_exchange_stream_capture_mode(&mode_); }
  DespiteCaptures(const DespiteCaptures&) = delete;
  DespiteCaptures& operator=(const DespiteCaptures&) = delete;
  ~DespiteCaptures() { driver.thread_exchange_stream_capture_mode(&mode_); }

private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

class BlockingScope : Scope {
public:
  using Scope::Scope;

private:
  DespiteCaptures despite_captures_;
};

inline CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

// NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers.
inline void* pointer_to(CUdeviceptr value) { return reinterpret_cast<void*>(value); }

} // namespace gantry::cuda
