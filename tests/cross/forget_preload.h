/* PoCL starts the machine's 64-bit linker, which would complain of a 32-bit library in LD_PRELOAD. */
int unsetenv(const char *);
__attribute__((constructor)) static void forget_preload(void) { unsetenv("LD_PRELOAD"); }
