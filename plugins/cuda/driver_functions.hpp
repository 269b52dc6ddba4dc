// The driver's functions as (member, symbol, type). Each is named in the form that it has in CUDA
// 11.8, whichever toolkit's headers are used.
#pragma once

// Enough to tell what is wrong with a driver.
#define GANTRY_CUDA_FIRST(X)                                                                       \
  X(driver_get_version, cuDriverGetVersion, PFN_cuDriverGetVersion_v2020)                          \
  X(init, cuInit, PFN_cuInit_v2000)

#define GANTRY_CUDA_REQUIRED(X)                                                                    \
  X(ctx_enable_peer_access, cuCtxEnablePeerAccess, PFN_cuCtxEnablePeerAccess_v4000)                \
  X(ctx_get_current, cuCtxGetCurrent, PFN_cuCtxGetCurrent_v4000)                                   \
  X(ctx_pop_current, cuCtxPopCurrent_v2, PFN_cuCtxPopCurrent_v4000)                                \
  X(ctx_push_current, cuCtxPushCurrent_v2, PFN_cuCtxPushCurrent_v4000)                             \
  X(device_can_access_peer, cuDeviceCanAccessPeer, PFN_cuDeviceCanAccessPeer_v4000)                \
  X(device_get, cuDeviceGet, PFN_cuDeviceGet_v2000)                                                \
  X(device_get_attribute, cuDeviceGetAttribute, PFN_cuDeviceGetAttribute_v2000)                    \
  X(device_get_count, cuDeviceGetCount, PFN_cuDeviceGetCount_v2000)                                \
  X(device_get_name, cuDeviceGetName, PFN_cuDeviceGetName_v2000)                                   \
  X(device_get_uuid, cuDeviceGetUuid_v2, PFN_cuDeviceGetUuid_v11040)                               \
  X(device_primary_ctx_release, cuDevicePrimaryCtxRelease_v2,                                      \
    PFN_cuDevicePrimaryCtxRelease_v11000)                                                          \
  X(device_primary_ctx_retain, cuDevicePrimaryCtxRetain, PFN_cuDevicePrimaryCtxRetain_v7000)       \
  X(device_total_mem, cuDeviceTotalMem_v2, PFN_cuDeviceTotalMem_v3020)                             \
  X(event_create, cuEventCreate, PFN_cuEventCreate_v2000)                                          \
  X(event_destroy, cuEventDestroy_v2, PFN_cuEventDestroy_v4000)                                    \
  X(event_elapsed_time, cuEventElapsedTime, PFN_cuEventElapsedTime_v2000)                          \
  X(event_record, cuEventRecord, PFN_cuEventRecord_v2000)                                          \
  X(func_get_attribute, cuFuncGetAttribute, PFN_cuFuncGetAttribute_v2020)                          \
  X(func_set_attribute, cuFuncSetAttribute, PFN_cuFuncSetAttribute_v9000)                          \
  X(launch_cooperative_kernel, cuLaunchCooperativeKernel, PFN_cuLaunchCooperativeKernel_v9000)     \
  X(launch_host_func, cuLaunchHostFunc, PFN_cuLaunchHostFunc_v10000)                               \
  X(launch_kernel, cuLaunchKernel, PFN_cuLaunchKernel_v4000)                                       \
  X(mem_alloc_managed, cuMemAllocManaged, PFN_cuMemAllocManaged_v6000)                             \
  X(mem_alloc, cuMemAlloc_v2, PFN_cuMemAlloc_v3020)                                                \
  X(mem_free_host, cuMemFreeHost, PFN_cuMemFreeHost_v2000)                                         \
  X(mem_free, cuMemFree_v2, PFN_cuMemFree_v3020)                                                   \
  X(mem_get_info, cuMemGetInfo_v2, PFN_cuMemGetInfo_v3020)                                         \
  X(mem_host_alloc, cuMemHostAlloc, PFN_cuMemHostAlloc_v2020)                                      \
  X(mem_host_register, cuMemHostRegister_v2, PFN_cuMemHostRegister_v6050)                          \
  X(mem_host_unregister, cuMemHostUnregister, PFN_cuMemHostUnregister_v4000)                       \
  X(memcpy_3d_async, cuMemcpy3DAsync_v2, PFN_cuMemcpy3DAsync_v3020)                                \
  X(memcpy_async, cuMemcpyAsync, PFN_cuMemcpyAsync_v4000)                                          \
  X(memset_d16_async, cuMemsetD16Async, PFN_cuMemsetD16Async_v3020)                                \
  X(memset_d32_async, cuMemsetD32Async, PFN_cuMemsetD32Async_v3020)                                \
  X(memset_d8_async, cuMemsetD8Async, PFN_cuMemsetD8Async_v3020)                                   \
  X(module_get_function, cuModuleGetFunction, PFN_cuModuleGetFunction_v2000)                       \
  X(module_get_global, cuModuleGetGlobal_v2, PFN_cuModuleGetGlobal_v3020)                          \
  X(module_load_data_ex, cuModuleLoadDataEx, PFN_cuModuleLoadDataEx_v2010)                         \
  X(module_unload, cuModuleUnload, PFN_cuModuleUnload_v2000)                                       \
  X(occupancy_max_active_blocks_per_multiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessor,   \
    PFN_cuOccupancyMaxActiveBlocksPerMultiprocessor_v6050)                                         \
  X(occupancy_max_potential_block_size, cuOccupancyMaxPotentialBlockSize,                          \
    PFN_cuOccupancyMaxPotentialBlockSize_v6050)                                                    \
  X(pointer_get_attributes, cuPointerGetAttributes, PFN_cuPointerGetAttributes_v7000)              \
  X(stream_create, cuStreamCreate, PFN_cuStreamCreate_v2000)                                       \
  X(stream_destroy, cuStreamDestroy_v2, PFN_cuStreamDestroy_v4000)                                 \
  X(stream_get_ctx, cuStreamGetCtx, PFN_cuStreamGetCtx_v9020)                                      \
  X(stream_query, cuStreamQuery, PFN_cuStreamQuery_v2000)                                          \
  X(stream_synchronize, cuStreamSynchronize, PFN_cuStreamSynchronize_v2000)                        \
  X(thread_exchange_stream_capture_mode, cuThreadExchangeStreamCaptureMode,                        \
    PFN_cuThreadExchangeStreamCaptureMode_v10010)                                                  \
  X(stream_wait_event, cuStreamWaitEvent, PFN_cuStreamWaitEvent_v3020)

// Without any one of these there are no native graphs.
#define GANTRY_CUDA_GRAPHS(X)                                                                      \
  X(graph_add_kernel_node, cuGraphAddKernelNode, PFN_cuGraphAddKernelNode_v10000)                  \
  X(graph_add_memcpy_node, cuGraphAddMemcpyNode, PFN_cuGraphAddMemcpyNode_v10000)                  \
  X(graph_add_memset_node, cuGraphAddMemsetNode, PFN_cuGraphAddMemsetNode_v10000)                  \
  X(graph_create, cuGraphCreate, PFN_cuGraphCreate_v10000)                                         \
  X(graph_destroy, cuGraphDestroy, PFN_cuGraphDestroy_v10000)                                      \
  X(graph_exec_destroy, cuGraphExecDestroy, PFN_cuGraphExecDestroy_v10000)                         \
  X(graph_exec_kernel_node_set_params, cuGraphExecKernelNodeSetParams,                             \
    PFN_cuGraphExecKernelNodeSetParams_v10010)                                                     \
  X(graph_instantiate_with_flags, cuGraphInstantiateWithFlags,                                     \
    PFN_cuGraphInstantiateWithFlags_v11040)                                                        \
  X(graph_launch, cuGraphLaunch, PFN_cuGraphLaunch_v10000)

// Likewise, for memory at a given address.
#define GANTRY_CUDA_PLACING(X)                                                                     \
  X(mem_address_free, cuMemAddressFree, PFN_cuMemAddressFree_v10020)                               \
  X(mem_address_reserve, cuMemAddressReserve, PFN_cuMemAddressReserve_v10020)                      \
  X(mem_create, cuMemCreate, PFN_cuMemCreate_v10020)                                               \
  X(mem_map, cuMemMap, PFN_cuMemMap_v10020)                                                        \
  X(mem_release, cuMemRelease, PFN_cuMemRelease_v10020)                                            \
  X(mem_set_access, cuMemSetAccess, PFN_cuMemSetAccess_v10020)                                     \
  X(mem_unmap, cuMemUnmap, PFN_cuMemUnmap_v10020)

#define GANTRY_CUDA_OPTIONAL(X)                                                                    \
  X(get_error_name, cuGetErrorName, PFN_cuGetErrorName_v6000)                                      \
  X(get_error_string, cuGetErrorString, PFN_cuGetErrorString_v6000)                                \
  X(mem_prefetch_async, cuMemPrefetchAsync, PFN_cuMemPrefetchAsync_v8000)                          \
  X(stream_write_value64, cuStreamWriteValue64_v2, PFN_cuStreamWriteValue64_v11070)
