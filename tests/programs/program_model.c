/* program_model SEED [STEPS]: builds programs in every way, and then makes random calls on them and their kernels from
 * several threads. It prints every answer. With no steps it only makes each kernel, and uses nothing. */
#include "kernel_case.h"
#include <pthread.h>

enum { THREADS = 3, WAYS = 4, PROGRAMS = 2 * WAYS, SLOTS = 4 };

static const char *source =
    "kernel void one(global const uint *in, global uint *out) { out[get_global_id(0)] = in[1] + N; }\n"
    "kernel __attribute__((vec_type_hint(uint2))) void two(global const uint *from, global uint *restrict to) {\n"
    "    local uint seen[ITEMS];\n"
    "    seen[get_local_id(0)] = from[2];\n"
    "    to[get_global_id(0)] = seen[get_local_id(0)] * N;\n"
    "}\n";
static const char *options[] = {"-DITEMS=64 -DN=3 -cl-kernel-arg-info", "-DITEMS=64 -DN=5"};
static const char *names[] = {"one", "two", "absent"};

static session s;
static int steps;
/* Every thread launches it. */
static cl_program shared;

typedef struct {
    cl_program handle;
    /* A command may hold a kernel for a while after it has ended, which shows in counts and refuses rebuilds. */
    int was_launched, has_source, references;
    cl_kernel kernels[SLOTS];
} program;

typedef struct {
    unsigned seed;
    session s;
    program programs[PROGRAMS];
    FILE *log;
    char *text;
    size_t length;
} actor;

static cl_program from_source(void) { return NEW(clCreateProgramWithSource, s.context, 1, &source, NULL); }

/* An application's own cache. */
static cl_program from_binary(void) {
    static unsigned char binary[1 << 20];
    const unsigned char *start = binary;
    FILE *file = fopen("binary", "rb");
    if (!file) {
        cl_program first = build_program(s, source, "-DITEMS=64 -DN=7");
        size_t size = INFO(size_t, clGetProgramInfo, first, CL_PROGRAM_BINARY_SIZES);
        OK(clGetProgramInfo(first, CL_PROGRAM_BINARIES, sizeof start, &start, NULL));
        file = fopen("binary", "w+b");
        fwrite(binary, 1, size, file);
        rewind(file);
    }
    size_t length = fread(binary, 1, sizeof binary, file);
    fclose(file);
    cl_int status = 1;
    cl_program made = NEW(clCreateProgramWithBinary, s.context, 1, &s.device, &length, &start, &status);
    OK(status);
    return made;
}

static cl_program build(int way) {
    cl_program made = way == 2 ? from_binary() : from_source();
    if (way < 3) return OK(clBuildProgram(made, 0, NULL, way < 2 ? options[way] : NULL, NULL, NULL)), made;
    OK(clCompileProgram(made, 0, NULL, options[0], 0, NULL, NULL, NULL, NULL));
    cl_program linked = NEW(clLinkProgram, s.context, 0, NULL, NULL, 1, &made, NULL, NULL);
    OK(clReleaseProgram(made));
    return linked;
}

#define PICK(...) ({ cl_uint all_[] = {__VA_ARGS__}; all_[rand_r(&a->seed) % COUNT(all_)]; })

/* Sometimes there is too little room for the answer. */
#define ASK(function, ...)                                                                                   \
    ({                                                                                                       \
        unsigned char answer_[512] = {0};                                                                    \
        size_t size_ = 0, room_ = PICK(512, 512, 512, 512, 512, 512, 512, 1);                                \
        cl_int status_ = function(__VA_ARGS__, room_, answer_, &size_);                                      \
        fprintf(a->log, #function " %x: %d ", name, status_);                                                \
        for (size_t i = 0; i < size_ && !status_; i++) fprintf(a->log, "%02x", answer_[i]);                  \
    })

static void CL_CALLBACK on_built(cl_program built, void *done) { __atomic_store_n((cl_program *)done, built, __ATOMIC_RELEASE); }

static void run(actor *a, cl_kernel kernel) {
    cl_uint out[ITEMS];
    cl_int status = try_kernel(a->s, kernel, out);
    fprintf(a->log, "run: %d %u", status, out[ITEMS - 1]);
}

static void on_program(actor *a, program *p, cl_kernel *slot) {
    cl_uint name, count = 0;
    cl_int status = 1;
    cl_kernel made[2] = {0};
    cl_program done = NULL;
    switch (rand_r(&a->seed) % 24) {
    case 0 ... 2:
        name = PICK(CL_PROGRAM_NUM_DEVICES, CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_KERNEL_NAMES, CL_PROGRAM_SOURCE);
        if (name != CL_PROGRAM_SOURCE || p->has_source) ASK(clGetProgramInfo, p->handle, name);
        EQUAL(INFO(cl_context, clGetProgramInfo, p->handle, CL_PROGRAM_CONTEXT), s.context);
        EQUAL(INFO(cl_device_id, clGetProgramInfo, p->handle, CL_PROGRAM_DEVICES), s.device);
        break;
    case 3 ... 5:
        name = PICK(CL_PROGRAM_BUILD_STATUS, CL_PROGRAM_BUILD_OPTIONS, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_BINARY_TYPE);
        ASK(clGetProgramBuildInfo, p->handle, s.device, name);
        break;
    case 6:
        name = CL_PROGRAM_REFERENCE_COUNT;
        if (!p->was_launched) ASK(clGetProgramInfo, p->handle, name);
        break;
    case 7:
        OK(clRetainProgram(p->handle));
        p->references++;
        break;
    case 8 ... 9:
        OK(clReleaseProgram(p->handle));
        p->references--;
        break;
    case 10:
        if (p->was_launched || !p->has_source) break;
        count = PICK(0, 1);
        status = clBuildProgram(p->handle, 0, NULL, options[PICK(0, 1)], count ? on_built : NULL, count ? &done : NULL);
        while (!status && count && __atomic_load_n(&done, __ATOMIC_ACQUIRE) != p->handle) usleep(1000);
        fprintf(a->log, "rebuild: %d", status);
        break;
    case 11 ... 13:
        status = clCreateKernelsInProgram(p->handle, PICK(2, 2, 2, 2, 2, 1), made, &count);
        fprintf(a->log, "all kernels: %d %u", status, status ? 0 : count);
        if (status) break;
        count = PICK(0, 1);
        OK(clReleaseKernel(made[!count]));
        *slot = made[count];
        break;
    default:
        *slot = clCreateKernel(p->handle, names[PICK(0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2)], &status);
        fprintf(a->log, "kernel: %d", status);
    }
}

static void on_kernel(actor *a, program *p, cl_kernel *slot) {
    cl_uint name, index;
    cl_kernel clone;
    switch (rand_r(&a->seed) % 24) {
    case 0 ... 3:
        name = PICK(CL_KERNEL_FUNCTION_NAME, CL_KERNEL_NUM_ARGS, CL_KERNEL_ATTRIBUTES, CL_KERNEL_REFERENCE_COUNT);
        if (name != CL_KERNEL_REFERENCE_COUNT || !p->was_launched) ASK(clGetKernelInfo, *slot, name);
        EQUAL(INFO(cl_program, clGetKernelInfo, *slot, CL_KERNEL_PROGRAM), p->handle);
        EQUAL(INFO(cl_context, clGetKernelInfo, *slot, CL_KERNEL_CONTEXT), s.context);
        break;
    case 4 ... 6:
        name = PICK(CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_TYPE_QUALIFIER);
        index = PICK(0, 0, 1, 1, 2);
        ASK(clGetKernelArgInfo, *slot, index, name);
        break;
    case 7 ... 10:
        name = PICK(CL_KERNEL_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                    CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_PRIVATE_MEM_SIZE);
        index = PICK(0, 1);
        ASK(clGetKernelWorkGroupInfo, *slot, index ? s.device : NULL, name);
        break;
    case 11 ... 12:
        OK(clRetainKernel(*slot));
        name = CL_KERNEL_REFERENCE_COUNT;
        if (!p->was_launched) ASK(clGetKernelInfo, *slot, name);
        OK(clReleaseKernel(*slot));
        break;
    case 13:
        fprintf(a->log, "no such argument: %d", clSetKernelArg(*slot, 2, sizeof index, &a->seed));
        break;
    case 14:
        clone = NEW(clCloneKernel, *slot);
        OK(clReleaseKernel(*slot));
        *slot = clone;
        break;
    case 15 ... 17:
        p->was_launched = 1;
        run(a, *slot);
        break;
    default:
        OK(clReleaseKernel(*slot));
        *slot = NULL;
    }
}

static void *act(void *data) {
    actor *a = data;
    cl_kernel common = NEW(clCreateKernel, shared, "two");
    run(a, common);
    OK(clReleaseKernel(common));
    for (int step = 0; step < steps; step++) {
        program *p = &a->programs[rand_r(&a->seed) % PROGRAMS];
        cl_kernel *slot = &p->kernels[rand_r(&a->seed) % SLOTS];
        fprintf(a->log, "\n%d: program %d: ", step, (int)(p - a->programs));
        if (*slot) on_kernel(a, p, slot);
        else if (p->references) on_program(a, p, slot);
    }
    return NULL;
}

static void make_and_release_all(cl_program built) {
    cl_kernel all[2];
    OK(clCreateKernelsInProgram(built, 2, all, NULL));
    for (int i = 0; i < 2; i++) OK(clReleaseKernel(all[i]));
}

int main(int argc, char **argv) {
    static actor actors[THREADS];
    CHECK(argc >= 2);
    steps = argc > 2 ? atoi(argv[2]) : 0;
    s = open_session();
    if (!steps) {
        for (int way = 0; way < WAYS; way++) make_and_release_all(build(way));
        return 0;
    }
    shared = build(1);
    for (int i = 0; i < THREADS; i++) {
        actor *a = &actors[i];
        *a = (actor){.seed = atoi(argv[1]) * THREADS + i, .s = s};
        a->s.queue = NEW(clCreateCommandQueue, s.context, s.device, 0);
        a->log = open_memstream(&a->text, &a->length);
        for (int j = 0; j < PROGRAMS; j++)
            a->programs[j] = (program){.handle = build(j % WAYS), .has_source = j % WAYS < 2, .references = 1};
    }
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], NULL, act, &actors[i]));
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        fclose(actors[i].log);
        printf("thread %d: %s\n", i, actors[i].text);
    }
}
