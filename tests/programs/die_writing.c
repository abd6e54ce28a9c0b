/* Preloaded, stops the writing of a cache entry half way: by a kill, or with TEST_DISK_FULL by an error. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int file, const void *bytes, size_t size) {
    if (size < 1000 || memcmp(bytes, "clshim\0", 7)) return syscall(SYS_write, file, bytes, size);
    syscall(SYS_write, file, bytes, size / 2);
    if (!getenv("TEST_DISK_FULL")) raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}
