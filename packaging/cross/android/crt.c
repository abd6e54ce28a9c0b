/* Stands in for the NDK's crtbegin_so.o, and with -DEXECUTABLE for its crtbegin_dynamic.o. */

#define HIDDEN __attribute__((visibility("hidden")))

typedef void (*handler)(void);

int __cxa_atexit(void (*)(void *), void *, void *);
int __register_atfork(handler, handler, handler, void *);

HIDDEN void *__dso_handle = &__dso_handle;

static void call(void *function) { ((handler)function)(); }

HIDDEN int atexit(handler function) { return __cxa_atexit(call, (void *)function, &__dso_handle); }

HIDDEN int pthread_atfork(handler prepare, handler parent, handler child) {
    return __register_atfork(prepare, parent, child, &__dso_handle);
}

/* The note that gives the API level. */
__asm__(".pushsection .note.android.ident,\"a\",%note\n"
        ".balign 4\n"
        ".long 8, 4, 1\n"
        ".asciz \"Android\"\n"
        ".long 24\n"
        ".popsection");

#ifdef EXECUTABLE

int main(int, char **, char **);
void __libc_init(void *, void *, void *, void *);

HIDDEN __attribute__((used)) void _start_main(void *arguments) {
    static void *no_functions[] = {(void *)-1, 0};
    void *structors[5] = {no_functions, no_functions, no_functions};
    __libc_init(arguments, 0, main, structors);
}

#if defined(__x86_64__)
__asm__(".globl _start\n_start: xor %ebp, %ebp\nmov %rsp, %rdi\nand $-16, %rsp\ncall _start_main");
#elif defined(__aarch64__)
__asm__(".globl _start\n_start: mov x29, #0\nmov x30, #0\nmov x0, sp\nb _start_main");
#else
__asm__(".globl _start\n.type _start, %function\n_start: mov r0, sp\nb _start_main");
#endif

#else

void __cxa_finalize(void *);

__attribute__((destructor)) static void finalize(void) { __cxa_finalize(&__dso_handle); }

#endif
