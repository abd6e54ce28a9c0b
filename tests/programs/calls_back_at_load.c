/* A library whose constructor calls the function at the address TEST_AT_LOAD, with the linker's lock held. */
#include <stdlib.h>

__attribute__((constructor)) static void at_load(void) { ((void (*)(void))strtoul(getenv("TEST_AT_LOAD"), NULL, 16))(); }
