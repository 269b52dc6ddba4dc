// The exported functions and the table, both made from the API's one list.
#include "api.hpp"
#include "lifecycle.hpp"
#include "runtime.hpp"

namespace {

using namespace gantry;

template <class Call> GANTRY_INLINE gantry_status guarded(const char* name, const Call& call) {
  int64_t detour = 0;
  if (core::detours.load(std::memory_order_acquire) != 0 || core::os::is_process_ending())
      [[unlikely]] {
    detour = loader::begin_detour();
    if (detour == 0) return loader::refuse_call(name);
  }
  const gantry_status status = core::catching(call);
  if ((status | detour) != 0) [[unlikely]]
    return loader::end_call(name, detour, status);
  return GANTRY_OK;
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of a definition.
#define GANTRY_ANYTIME(result, name, parameters, arguments)                                        \
  result GANTRY_CALL gantry_##name parameters { return core::api::name arguments; }
#define GANTRY_STARTED(result, name, parameters, arguments)                                        \
  result GANTRY_CALL gantry_##name parameters {                                                    \
    return guarded(#name, [&] { return core::api::name arguments; });                              \
  }
// NOLINTEND(bugprone-macro-parentheses)
GANTRY_FUNCTIONS(GANTRY_ANYTIME, GANTRY_STARTED)

const gantry_api* GANTRY_CALL gantry_get_api(uint32_t version) {
#define GANTRY_ENTRY(result, name, parameters, arguments) gantry_##name,
  static constexpr gantry_api table = {sizeof table, GANTRY_API_VERSION,
                                       GANTRY_FUNCTIONS(GANTRY_ENTRY, GANTRY_ENTRY)};
  core::os::stay_loaded();
  const bool is_served =
      GANTRY_VERSION_MAJOR(version) == GANTRY_VERSION_MAJOR(GANTRY_API_VERSION) &&
      version <= GANTRY_API_VERSION;
  return is_served ? &table : nullptr;
}
