/* Linked into every program of a sanitized build. A sanitizer's runtime has megabytes of static
 * tables, and faulting them in page by page is much of the time that a short command takes. So this
 * asks for huge pages there, just before the runtime starts. It is compiled with no sanitizer. */
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

extern char bss_start[] __asm__("__bss_start"), bss_end[] __asm__("_end");
__attribute__((weak)) void real_asan_init(void) __asm__("__real___asan_init");
__attribute__((weak)) void real_tsan_init(void) __asm__("__real___tsan_init");
void wrap_asan_init(void) __asm__("__wrap___asan_init");
void wrap_tsan_init(void) __asm__("__wrap___tsan_init");

static void advise_once(void)
{
    /* The alignment makes the runtime's tables start and end in whole huge pages. */
    static _Alignas(HUGE_PAGE_BYTES) bool is_advised;
    uintptr_t start = ((uintptr_t)bss_start + HUGE_PAGE_BYTES - 1) & -(uintptr_t)HUGE_PAGE_BYTES;
    if (!is_advised)
        syscall(SYS_madvise, start, (uintptr_t)bss_end - start, MADV_HUGEPAGE);
    is_advised = true;
}

void wrap_asan_init(void)
{
    advise_once();
    real_asan_init();
}

void wrap_tsan_init(void)
{
    advise_once();
    real_tsan_init();
}
