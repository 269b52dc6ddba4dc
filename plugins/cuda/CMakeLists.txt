# Only the headers: the driver is opened at run time.
find_path(GANTRY_CUDA_INCLUDE_DIR cudaTypedefs.h
          HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda /opt/cuda
          PATH_SUFFIXES include targets/x86_64-linux/include)
if(NOT GANTRY_CUDA_INCLUDE_DIR)
  message(STATUS "Skipping the CUDA plugin: cuda.h was not found. Install NVIDIA's CUDA Toolkit "
                 "(11.8 or later), Debian's nvidia-cuda-dev or conda-forge's cuda-cudart-dev, and "
                 "name its folder with -DCUDAToolkit_ROOT=DIR if it is not /usr/local/cuda.")
  return()
endif()

file(READ fill.ptx GANTRY_FILL_PTX)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fill.ptx)
file(CONFIGURE OUTPUT fill_ptx.inc CONTENT "R\"ptx(@GANTRY_FILL_PTX@)ptx\"\n" @ONLY)

gantry_add_plugin(cuda device.cpp driver.cpp fill.cpp graph.cpp memory.cpp place.cpp plugin.cpp
                  program.cpp queue.cpp)
target_include_directories(gantry-cuda SYSTEM PRIVATE ${GANTRY_CUDA_INCLUDE_DIR}
                           ${CMAKE_CURRENT_BINARY_DIR})
gantry_list_driver_functions(functions cu)
gantry_use_vendor_library(gantry-cuda LINUX libcuda.so.1 WINDOWS nvcuda.dll FUNCTIONS ${functions})
