/* Compiled as strict C99 with -Wpadded: the ABIs' structs have no implicit padding. */
#include <gantry/gantry.h>
#include <gantry/kernel/channel.h>
#include <gantry/kernel/host_image.h>
#include <gantry/plugin.h>
#include <gantry/recording.h>

#define HAS_SIZE(type, size) typedef char type##_has_its_size[sizeof(type) == (size) ? 1 : -1]

HAS_SIZE(gantry_queue, 8);
HAS_SIZE(gantry_shape, 40);
HAS_SIZE(gantry_argument, 16);
HAS_SIZE(gantry_box, 80);
HAS_SIZE(gantry_pointer_info, 40);
HAS_SIZE(gantry_service, 48);
HAS_SIZE(gantry_channel, 32);
HAS_SIZE(gantry_recording_header, 24);
HAS_SIZE(gantry_record, 32);
HAS_SIZE(gantry_recorded_block, 24);
HAS_SIZE(gantry_backend, 24 + (16 * 8));

/* Padding is reported only for structs whose layout is needed. */
const uint64_t sizes_of_the_rest[] = {
    sizeof(gantry_api),         sizeof(gantry_plugin_info), sizeof(gantry_platform_info),
    sizeof(gantry_device_info), sizeof(gantry_property),    sizeof(gantry_memory_usage),
    sizeof(gantry_queue_info),  sizeof(gantry_kernel_info), sizeof(gantry_occupancy),
    sizeof(gantry_host),        sizeof(gantry_image),       sizeof(gantry_symbol),
    sizeof(gantry_graph_node),  sizeof(gantry_host_work),   sizeof(gantry_host_kernel),
    sizeof(gantry_fact),        sizeof(gantry_parameter),   sizeof(gantry_image_info),
    sizeof(gantry_symbol_info)};
