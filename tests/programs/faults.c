/* Uses every kind of object on a mock driver of which some call fails. Prints "right", or the first error. */
#include "mock.h"

static void give_up_on(cl_int status) {
    if (status == CL_SUCCESS) return;
    CHECK(status < 0);
    printf("error %d\n", status);
    exit(0);
}

static void *ask(enum kind kind, void *object, cl_uint query) {
    void *answer;
    give_up_on(kinds[kind].info(object, query, sizeof answer, &answer, NULL));
    return answer;
}

/* The signature depends on a revision that a loader has to ask for. The mock aborts on a wrong guess. */
static void record_a_copy(cl_platform_id platform, void *commands, cl_mem from, cl_mem to) {
    cl_int (*copy)() = clGetExtensionFunctionAddressForPlatform(platform, "clCommandCopyBufferKHR");
    size_t zero = 0, size = 4;
    if (!copy) give_up_on(CL_INVALID_OPERATION);
    give_up_on(getenv("MOCK_COMMAND_BUFFER")
                   ? copy(commands, NULL, from, to, zero, zero, size, 0, NULL, NULL, NULL)
                   : copy(commands, NULL, NULL, from, to, zero, zero, size, 0, NULL, NULL, NULL));
}

int main(void) {
    cl_platform_id platform;
    void *made[KINDS];
    give_up_on(clGetPlatformIDs(1, &platform, NULL));
    give_up_on(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, (cl_device_id *)&made[ROOT_DEVICE], NULL));
    if (!learn_kinds(platform)) give_up_on(CL_INVALID_OPERATION);

    cl_int status;
    cl_context from_type = clCreateContextFromType(NULL, CL_DEVICE_TYPE_DEFAULT, NULL, NULL, &status);
    give_up_on(status);
    EQUAL(ask(CONTEXT, from_type, CL_CONTEXT_DEVICES), made[ROOT_DEVICE]);

    for (enum kind kind = 1; kind < KINDS; kind++) {
        made[kind] = make(kind, made[kinds[kind].parent], &status);
        EQUAL(made[kind] != NULL, status == CL_SUCCESS);
        give_up_on(status);
        EQUAL(ask(kind, made[kind], kinds[kind].parent_query), made[kinds[kind].parent]);
    }
    give_up_on(clSetKernelArg(made[KERNEL], 0, sizeof(cl_mem), &made[BUFFER]));
    EQUAL(ask(KERNEL, made[KERNEL], MOCK_LAST_ARGUMENT), ask(BUFFER, made[BUFFER], MOCK_OWN_HANDLE));
    record_a_copy(platform, made[COMMAND_BUFFER], made[BUFFER], made[SUB_BUFFER]);

    /* A release that failed has released nothing. */
    for (enum kind kind = 1; kind < KINDS; kind++)
        if (kinds[kind].release(made[kind]) != CL_SUCCESS) {
            EQUAL(parent_of(kind, made[kind]), made[kinds[kind].parent]);
            OK(kinds[kind].release(made[kind]));
        }
    puts("right");
}
