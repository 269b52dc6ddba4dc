/* Names of the standard device properties. A plugin's own start with its name and a dot. */
#ifndef GANTRY_API_PROPERTIES_H
#define GANTRY_API_PROPERTIES_H

/* Text. */
#define GANTRY_PROPERTY_NAME "name"
#define GANTRY_PROPERTY_PRODUCT_NAME "product_name"
#define GANTRY_PROPERTY_TYPE "type" /* "cpu", "gpu" or "accelerator". */
#define GANTRY_PROPERTY_VENDOR "vendor"
#define GANTRY_PROPERTY_DRIVER_VERSION "driver_version"
#define GANTRY_PROPERTY_ARCHITECTURE "architecture"         /* Such as "sm_90". */
#define GANTRY_PROPERTY_UUID "uuid"                         /* Lower case, 8-4-4-4-12. */
#define GANTRY_PROPERTY_PCI_ADDRESS "pci_address"           /* Such as "0000:3b:00.0". */
#define GANTRY_PROPERTY_BUILT_IN_KERNELS "built_in_kernels" /* Separated by semicolons. */

/* Text: which of printf, assert, malloc and call_host its kernels have, separated by spaces. By
 * default all, if the device has pinned memory. A plugin can leave out malloc, or say "none". */
#define GANTRY_PROPERTY_SERVICES "services"

/* Numbers: the hardware. Sizes are in bytes. */
#define GANTRY_PROPERTY_VENDOR_ID "vendor_id"
#define GANTRY_PROPERTY_COMPUTE_UNITS "compute_units"
#define GANTRY_PROPERTY_CLOCK_MHZ "clock_mhz"
#define GANTRY_PROPERTY_MEMORY_CLOCK_MHZ "memory_clock_mhz"
#define GANTRY_PROPERTY_ADDRESS_BITS "address_bits"
#define GANTRY_PROPERTY_MEMORY_SIZE "memory_size"
#define GANTRY_PROPERTY_MAX_ALLOCATION_SIZE "max_allocation_size"
#define GANTRY_PROPERTY_SUB_GROUP_SIZE "sub_group_size"

/* Numbers: limits of a launch. "Items" counts the work-items of all groups. */
#define GANTRY_PROPERTY_MAX_GROUP_SIZE "max_group_size"
#define GANTRY_PROPERTY_MAX_GROUP_SIZE_X "max_group_size_x"
#define GANTRY_PROPERTY_MAX_GROUP_SIZE_Y "max_group_size_y"
#define GANTRY_PROPERTY_MAX_GROUP_SIZE_Z "max_group_size_z"
#define GANTRY_PROPERTY_MAX_GROUPS_X "max_groups_x"
#define GANTRY_PROPERTY_MAX_GROUPS_Y "max_groups_y"
#define GANTRY_PROPERTY_MAX_GROUPS_Z "max_groups_z"
#define GANTRY_PROPERTY_MAX_ITEMS "max_items"
#define GANTRY_PROPERTY_MAX_ITEMS_X "max_items_x"
#define GANTRY_PROPERTY_MAX_ITEMS_Y "max_items_y"
#define GANTRY_PROPERTY_MAX_ITEMS_Z "max_items_z"
#define GANTRY_PROPERTY_MAX_SHARED_SIZE "max_shared_size"

/* Numbers: 1 or 0. */
#define GANTRY_PROPERTY_COOPERATIVE_LAUNCH "cooperative_launch"
#define GANTRY_PROPERTY_SHARES_HOST_MEMORY                                                         \
  "shares_host_memory"                                /* Its memory is the process's own. */
#define GANTRY_PROPERTY_PINNED_MEMORY "pinned_memory" /* GANTRY_MEMORY_PINNED can be allocated. */
#define GANTRY_PROPERTY_SHARED_MEMORY "shared_memory" /* GANTRY_MEMORY_SHARED can be allocated. */
/* The driver moves a shared allocation as a whole, so Gantry puts no two of them in one block. */
#define GANTRY_PROPERTY_SHARED_MEMORY_MOVES_WHOLE "shared_memory_moves_whole"

/* Numbers: GANTRY_FP_ bits, or 0 if the type is missing. */
#define GANTRY_PROPERTY_HALF_FP "half_fp"
#define GANTRY_PROPERTY_SINGLE_FP "single_fp"
#define GANTRY_PROPERTY_DOUBLE_FP "double_fp"

/* Numbers: elements in a native vector. */
#define GANTRY_PROPERTY_VECTOR_WIDTH_CHAR "vector_width_char"
#define GANTRY_PROPERTY_VECTOR_WIDTH_SHORT "vector_width_short"
#define GANTRY_PROPERTY_VECTOR_WIDTH_INT "vector_width_int"
#define GANTRY_PROPERTY_VECTOR_WIDTH_LONG "vector_width_long"
#define GANTRY_PROPERTY_VECTOR_WIDTH_HALF "vector_width_half"
#define GANTRY_PROPERTY_VECTOR_WIDTH_FLOAT "vector_width_float"
#define GANTRY_PROPERTY_VECTOR_WIDTH_DOUBLE "vector_width_double"

/* Text: one for each accepted image format, as in "image_format.ptx". The value is the newest
 * version or target that the device takes. */
#define GANTRY_PROPERTY_IMAGE_FORMAT "image_format."

/* Text: what LLVM bitcode is compiled for, on a device that runs it that way. The processors are
 * separated by spaces, from the best down, and the first that LLVM knows is used. The version is
 * the newest of PTX or SPIR-V that the driver takes. */
#define GANTRY_PROPERTY_LLVM_TRIPLE "llvm.triple"
#define GANTRY_PROPERTY_LLVM_PROCESSORS "llvm.processors"
#define GANTRY_PROPERTY_LLVM_CODE_VERSION "llvm.code_version"

enum {
  GANTRY_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1,
  GANTRY_FP_ROUND_TO_NEAREST = 2,
  GANTRY_FP_ROUND_TO_ZERO = 4,
  GANTRY_FP_ROUND_TO_INFINITY = 8,
  GANTRY_FP_INFINITY_AND_NAN = 16,
  GANTRY_FP_DENORMALS = 32,
  GANTRY_FP_FUSED_MULTIPLY_ADD = 64,
  GANTRY_FP_SOFTWARE = 128
};

#endif
