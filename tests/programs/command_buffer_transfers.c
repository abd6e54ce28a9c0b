/* Records seeded random copies and fills, many of them wrong, and enqueues each by hand on a second set of objects.
   The errors and the contents must agree. */
#include "command_buffer.h"

enum { BUFFERS = 2, IMAGES = 4, SIZE = 512, KINDS = 7 };

typedef struct {
    cl_mem buffers[BUFFERS], images[IMAGES];
} objects;

static session s;
static const size_t EXTENTS[IMAGES][3] = {{6, 6, 1}, {6, 6, 1}, {4, 4, 4}, {6, 6, 1}};

static size_t below(size_t limit) {
    static unsigned long long state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

static objects make_objects(void) {
    objects made;
    unsigned char bytes[SIZE + 8];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = i * 13 + i / 256;
    for (int i = 0; i < BUFFERS; i++) made.buffers[i] = new_buffer(s, SIZE, bytes + i);
    for (int i = 0; i < IMAGES; i++) {
        cl_image_format format = {CL_RGBA, i == 3 ? CL_SIGNED_INT8 : CL_UNSIGNED_INT8};
        const size_t *extent = EXTENTS[i];
        cl_image_desc desc = {extent[2] > 1 ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D, extent[0], extent[1],
                              .image_depth = extent[2]};
        made.images[i] = NEW(clCreateImage, s.context, CL_MEM_COPY_HOST_PTR, &format, &desc, bytes + i);
    }
    return made;
}

static void read_all(objects *from, unsigned char into[BUFFERS + IMAGES][SIZE]) {
    size_t origin[3] = {0};
    for (int i = 0; i < BUFFERS; i++) read_buffer(s, from->buffers[i], SIZE, into[i]);
    for (int i = 0; i < IMAGES; i++)
        OK(clEnqueueReadImage(s.queue, from->images[i], CL_TRUE, origin, EXTENTS[i], 0, 0, into[BUFFERS + i], 0, NULL,
            NULL));
}

static int fits(size_t image, sizes origin, sizes region, size_t offset) {
    for (int axis = 0; axis < 3; axis++)
        if (origin[axis] + region[axis] > EXTENTS[image][axis]) return 0;
    return offset + 4 * region[0] * region[1] * region[2] <= SIZE;
}

int main(void) {
    s = open_session();
    find_command_buffers(s.platform);
    objects recorded = make_objects(), by_hand = make_objects(), *o;
    commands buffer = new_commands(s.queue);
    int accepted[KINDS] = {0}, refused[KINDS] = {0};

    for (int turn = 0; turn < 3000; turn++) {
        size_t kind = below(KINDS), a = below(BUFFERS), b = below(BUFFERS), i = below(IMAGES), j = below(IMAGES);
        size_t from = 4 * below(140), to = 4 * below(140), size = 4 + 4 * below(40), length = 1 + below(8);
        size_t src[] = {below(4), below(4), below(4) / 3}, dst[] = {below(4), below(4), below(4) / 3};
        size_t region[] = {1 + below(4), 1 + below(4), 1 + below(4) / 3}, row = 8 + below(60),
            slice = 8 * row + below(8) / 7;
        cl_uint color[] = {below(100), below(100), below(100), below(100)};
        cl_int ours = 1, theirs = 1;
        /* PoCL 3.1 lets copies of images run out of bounds, so it cannot be the judge of that. */
        int out_of_bounds = (kind == 2 && !fits(i, dst, region, from)) || (kind == 3 && !fits(i, src, region, to)) ||
                            (kind == 4 && !(fits(i, src, region, 0) && fits(j, dst, region, 0)));
#define BOTH(name, ...)                                                                                      \
    (o = &recorded, ours = RECORD(name, buffer, __VA_ARGS__), o = &by_hand,                                  \
     theirs = out_of_bounds ? CL_INVALID_VALUE : clEnqueue##name(s.queue, __VA_ARGS__, 0, NULL, NULL))
        switch (kind) {
        case 0: BOTH(CopyBuffer, o->buffers[a], o->buffers[b], from, to, size); break;
        case 1: BOTH(CopyBufferRect, o->buffers[a], o->buffers[b], src, dst, region, row, slice, row, slice); break;
        case 2: BOTH(CopyBufferToImage, o->buffers[a], o->images[i], from, dst, region); break;
        case 3: BOTH(CopyImageToBuffer, o->images[i], o->buffers[a], src, region, to); break;
        case 4: BOTH(CopyImage, o->images[i], o->images[j], src, dst, region); break;
        case 5: BOTH(FillBuffer, o->buffers[a], color, length, to, size); break;
        case 6: BOTH(FillImage, o->images[i], color, dst, region); break;
        }
        if (ours != theirs)
            FAIL("turn %d, kind %zu (%zu %zu; %zu %zu; %zu,%zu,%zu to %zu,%zu,%zu of %zu,%zu,%zu; %zu %zu): %d, not %d", turn,
                 kind, a, b, i, j, src[0], src[1], src[2], dst[0], dst[1], dst[2], region[0], region[1], region[2],
                     row, slice, ours, theirs);
        (ours ? refused : accepted)[kind]++;
    }
    for (int kind = 0; kind < KINDS; kind++) CHECK(accepted[kind] > 10 && refused[kind] > 10);

    OK(khr.FinalizeCommandBuffer(buffer));
    replay(buffer);
    static unsigned char replayed[BUFFERS + IMAGES][SIZE], expected[BUFFERS + IMAGES][SIZE];
    read_all(&recorded, replayed);
    read_all(&by_hand, expected);
    CHECK(!memcmp(replayed, expected, sizeof expected));
}
