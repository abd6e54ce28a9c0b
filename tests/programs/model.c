/* model SEED STEPS: creates, retains, queries and releases at random, and compares the mock driver's objects,
 * as seen through OpenCL, with a model of their lifetimes after every step. */
#include "mock.h"

static struct object {
    void *handle;
    enum kind kind;
    size_t serial;
    unsigned references, children;
    struct object *parent;
} objects[48];

static void forget_if_unused(struct object *object) {
    for (; !object->references && !object->children; object = object->parent) {
        object->handle = NULL;
        object->parent->children--;
    }
}

static void create(enum kind kind, struct object *parent) {
    struct object *place = objects;
    while (place < objects + COUNT(objects) && place->handle) place++;
    if (place == objects + COUNT(objects)) return;
    void *handle = NEW(make, kind, parent->handle);
    for (size_t i = 0; i < COUNT(objects); i++) CHECK(objects[i].handle != handle);
    *place = (struct object){handle, kind, serial_of(kind, handle), 1, 0, parent};
    parent->children++;
}

static void release(struct object *object) {
    OK(kinds[object->kind].release(object->handle));
    object->references--;
    forget_if_unused(object);
}

static void compare(cl_platform_id platform, size_t others) {
    size_t live = others;
    for (struct object *object = objects + 1; object < objects + COUNT(objects); object++) {
        if (!object->handle) continue;
        live++;
        EQUAL(serial_of(object->kind, object->handle), object->serial);
        EQUAL(parent_of(object->kind, object->handle), object->parent->handle);
        EQUAL(INFO(cl_uint, kinds[object->kind].info, object->handle, kinds[object->kind].count_query),
              object->references);
    }
    EQUAL(LIVE_OBJECTS(platform), live);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    cl_ulong state = atol(argv[1]) * 0x9E3779B97F4A7C15;
    cl_platform_id platform = first_platform();
    CHECK(learn_kinds(platform));
    objects[0] = (struct object){.kind = ROOT_DEVICE, .references = 1};
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, (cl_device_id *)&objects[0].handle, NULL));
    size_t others = LIVE_OBJECTS(platform);
    unsigned made[KINDS] = {0}, revived = 0;

    for (long step = atol(argv[2]); step > 0;) {
        struct object *object = &objects[roll(&state, COUNT(objects))];
        enum kind kind = 1 + roll(&state, KINDS - 1);
        unsigned action = roll(&state, 32);
        if (!object->handle) continue;
        if (kinds[kind].parent == object->kind) {
            create(kind, object), made[kind]++;
        } else if (object != objects && action == 0) {
            revived += !object->references++;
            OK(kinds[object->kind].retain(object->handle));
        } else if (object != objects && object->references && action <= 2) {
            release(object);
        } else {
            continue;
        }
        compare(platform, others), step--;
    }
    for (size_t i = 1; i < COUNT(objects); i++)
        while (objects[i].handle && objects[i].references) release(&objects[i]);
    EQUAL(LIVE_OBJECTS(platform), others);
    for (enum kind kind = 1; kind < KINDS; kind++) CHECK(made[kind]);
    CHECK(revived);
}
