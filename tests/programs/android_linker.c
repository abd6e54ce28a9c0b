/* Preloaded, it gives glibc the habits of Android's linker towards /vendor and /odm, which are in ANDROID_TREE.
   It is libvndksupport.so too, unless ANDROID_NO_SPHAL is set. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static __thread char refusal[PATH_MAX + 100];

/* Looking it up would clear the message that it is to give. */
static char *(*real_dlerror)(void);
__attribute__((constructor)) static void start(void) { real_dlerror = REAL(dlerror); }

static int is_vendors(const char *path) { return !strncmp(path, "/vendor", 7) || !strncmp(path, "/odm", 4); }

/* The result lasts until the next call. */
static const char *in_tree(const char *path) {
    static __thread char moved[PATH_MAX];
    if (!is_vendors(path)) return path;
    snprintf(moved, sizeof moved, "%s%s", getenv("ANDROID_TREE"), path);
    return moved;
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    return REAL(open64)(in_tree(path), flags, mode);
}

DIR *opendir(const char *path) { return REAL(opendir)(in_tree(path)); }

static void *library_of(void *symbol) {
    Dl_info found;
    return dladdr(symbol, &found) ? REAL(dlopen)(found.dli_fname, RTLD_LAZY) : NULL;
}

void *dlopen(const char *name, int flags) {
    if (name && !strcmp(name, "libvndksupport.so") && getenv("ANDROID_NO_SPHAL")) name = "/no/libvndksupport.so";
    if (!name || !is_vendors(name) || access(in_tree(name), F_OK)) return REAL(dlopen)(name, flags);
    snprintf(refusal, sizeof refusal, "dlopen failed: library \"%s\" is not accessible for the namespace", name);
    fprintf(stderr, "WARNING: linker: %s\n", refusal);
    return NULL;
}

char *dlerror(void) {
    static __thread char given[sizeof refusal];
    if (!*refusal) return real_dlerror();
    strcpy(given, refusal);
    *refusal = 0;
    return given;
}

static void *load_in_sphal(const char *name, int flags) {
    /* A preloaded library joins every namespace. */
    if (!strcmp(name, "libOpenCL.so") && strstr(getenv("LD_PRELOAD"), "clshim.so"))
        return library_of(dlsym(RTLD_DEFAULT, "clshim_version"));
    const char *folders[] = {"/odm/%s/%s", "/vendor/%s/%s", "/vendor/%s/egl/%s", "/vendor/%s/hw/%s"};
    for (size_t i = 0; *name != '/' && i < sizeof folders / sizeof *folders; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, folders[i], sizeof(void *) == 8 ? "lib64" : "lib", name);
        if (!access(in_tree(path), F_OK)) return REAL(dlopen)(in_tree(path), flags);
    }
    /* What is loaded already stands for the system's public libraries. */
    return REAL(dlopen)(in_tree(name), *name == '/' ? flags : flags | RTLD_NOLOAD);
}

/* The real one takes the linker's message for logcat. */
void *android_load_sphal_library(const char *name, int flags) {
    void *library = load_in_sphal(name, flags);
    dlerror();
    return library;
}
