/* A regdeps trace is made for publishing, and must give nothing of its machine away. */
#include "checker_state.h"

enum {
    X86_64_FUTEX = 202,
    AARCH64_FUTEX = 98,
};

#define KINDS_REVEALING                                                                          \
    (KIND(SYSCALL_INDEX) | KIND(SYSCALL) | KIND(SYSCALL_TRACE_START) | KIND(SYSCALL_TRACE_END) | \
     KIND(SYSCALL_FAILED) | KIND(SIGNAL_NUMBER) | KIND(UNCOMPLETED))

void regdeps_check_marker(struct checker *checker, const struct record *marker)
{
    uint64_t call = marker->value - shard_first_syscall_function(checker->shard);
    bool is_simulated =
        shard_has(checker->shard, FILE_CORE_SHARDED); /* its cpus are not the machine's */
    if (marker->size == MARKER_FILETYPE && marker->value & FILE_REAL_ARCHITECTURE)
        fault(checker, CHECK_REGDEPS_ARCH, NULL,
              "has file type 0x%" PRIx64 ", which names a real architecture beside regdeps",
              marker->value);
    else if (marker->size == MARKER_CPU_ID && id_from_value(marker->value) != NO_ID &&
             !is_simulated)
        fault(checker, CHECK_REGDEPS_CPU, NULL,
              "names cpu %" PRIu64 ", where a regdeps trace has only -1", marker->value);
    else if (marker->size == MARKER_FUNC_ID && call != X86_64_FUTEX && call != AARCH64_FUTEX)
        fault(checker, CHECK_REGDEPS_FUNC, NULL,
              "has a marker for function %" PRIu64 ", where a regdeps trace keeps only futex",
              marker->value);
    else if (is_marker_in(marker, KINDS_REVEALING))
        fault(checker, CHECK_REGDEPS_MARKERS, NULL,
              "has a marker of kind %" PRIu64 ", which a regdeps trace leaves out", marker->size);
}
