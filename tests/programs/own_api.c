/* The functions of clshim.h. This file is compiled as C and as C++. */
#include <assert.h>
#include <clshim.h>
#include <stdio.h>
#include <string.h>

static bool decides(const char *first, const char *second, bool load_opencl, bool unload_vulkan) {
    const char *gpus[] = {first, second};
    clshim_policy policy = clshim_policy_for(gpus, 2);
    return policy.load_opencl == load_opencl && policy.unload_vulkan == unload_vulkan;
}

/* Takes pairs of a setting and its value. */
int main(int argc, char **argv) {
    assert(strcmp(clshim_version(), CLSHIM_VERSION) == 0);
    assert(decides("Adreno (TM) 701", NULL, true, false));
    assert(decides("Adreno (TM) 830", "Adreno (TM) 700", false, true));
    assert(decides("Mali-G710", "\xff", false, false));
    assert(!clshim_policy_for(NULL, 0).load_opencl);

    assert(clshim_set_option("CLSHIM_NONSENSE", "1") == CLSHIM_UNKNOWN_OPTION);
    assert(clshim_set_option(NULL, NULL) == CLSHIM_UNKNOWN_OPTION);
    assert(clshim_set_option("CLSHIM_WRAP", "sometimes") == CLSHIM_INVALID_VALUE);
    assert(clshim_set_option("CLSHIM_WRAP", NULL) == CLSHIM_OK);
    for (int i = 1; i + 1 < argc; i += 2) assert(clshim_set_option(argv[i], argv[i + 1]) == CLSHIM_OK);

    bool usable = clshim_is_usable();
    clshim_policy policy = clshim_policy_for_devices();
    printf("usable %d, OpenCL %d, unload Vulkan %d\n", usable, policy.load_opencl, policy.unload_vulkan);
    printf("%s", clshim_diagnosis());
    assert(clshim_set_option("CLSHIM_LOG", "off") == CLSHIM_TOO_LATE);
    return 0;
}
