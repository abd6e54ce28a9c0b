/* clshim's own functions. OpenCL's are declared in <CL/cl.h>, as with any loader.
 *
 * Every function may be called from any thread. Returned strings belong to clshim and stay valid until the process
 * ends. SPDX-License-Identifier: MIT OR Apache-2.0 */

#ifndef CLSHIM_H
#define CLSHIM_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of this header. */
#define CLSHIM_VERSION "0.1.0"

/* The version of the library. */
const char *clshim_version(void);

typedef enum clshim_status {
  CLSHIM_OK = 0,
  CLSHIM_UNKNOWN_OPTION = -1, /* No setting has this name. */
  CLSHIM_INVALID_VALUE = -2,  /* The default is used, and the log names the accepted values. */
  CLSHIM_TOO_LATE = -3        /* The settings have been read already. */
} clshim_status;

/* Sets a setting, such as "CLSHIM_CACHE", in place of the environment variable of that name. Both strings are copied;
 * a NULL or empty value means the default. Call it before the first OpenCL call, and before the functions below that
 * start the driver. */
clshim_status clshim_set_option(const char *name, const char *value);

/* Whether the application will see an OpenCL device. Starts the driver. */
bool clshim_is_usable(void);

/* What became of each driver that was tried, and the next step if none works: lines of UTF-8 for a log or a bug
 * report. Starts the driver. */
const char *clshim_diagnosis(void);

/* Which GPU backends a ggml-based application should load. The oldest Adreno decides:
 *
 *                        load_opencl  unload_vulkan
 *   no Adreno            false        false
 *   Adreno above 700     true         false
 *   Adreno 1 to 700      false        true
 */
typedef struct clshim_policy {
  bool load_opencl;
  bool unload_vulkan;
} clshim_policy;

/* The policy for `count` GPUs, each described by one string: Vulkan's deviceName, GL_RENDERER, or OpenCL's device name
 * and version joined by a space. NULL strings are skipped. Does not start the driver. */
clshim_policy clshim_policy_for(const char *const *descriptions, size_t count);

/* The policy for the OpenCL devices that clshim finds, those that CLSHIM_POLICY hides included. Starts the driver. */
clshim_policy clshim_policy_for_devices(void);

#ifdef __cplusplus
}
#endif

#endif
