/* Demangles with libiberty. A short name can expand exponentially, so the demangler is left with
 * longjmp once the buffer is full. Its callback interface keeps its state on the stack. */
#include "demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

#include "weft/base/number.h"
#include "weft/base/text.h"

struct output {
    struct demangled *buffer;
    jmp_buf when_full;
};

static void append(const char *text, size_t length, void *context)
{
    struct output *output = context;
    struct demangled *buffer = output->buffer;
    size_t room = sizeof buffer->text - sizeof ELLIPSIS - buffer->length;
    size_t taken = (size_t)min_u64(length, room);
    memcpy(buffer->text + buffer->length, text, taken);
    buffer->length += taken;
    buffer->text[buffer->length] = '\0';
    if (taken < length) {
        memcpy(buffer->text + buffer->length, ELLIPSIS, sizeof ELLIPSIS);
        longjmp(output->when_full, 1);
    }
}

static bool demangle_with(int (*demangler)(const char *, int, demangle_callbackref, void *),
                          const char *name, struct demangled *buffer)
{
    struct output output = { .buffer = buffer };
    buffer->length = 0;
    if (setjmp(output.when_full) != 0)
        return true;
    return demangler(name, DMGL_NO_OPTS, append, &output) && buffer->length > 0;
}

const char *demangle(const char *name, struct demangled *buffer)
{
    if (!text_starts_with(name, "_Z") && !text_starts_with(name, "_R"))
        return name;
    const char *suffix = name + strcspn(name, "@"); /* "@plt" */
    char *mangled = memory_printf("%.*s", (int)(suffix - name), name);
    /* A legacy Rust name is also a C++ name, so Rust comes first. */
    bool is_done = demangle_with(rust_demangle_callback, mangled, buffer) ||
                   demangle_with(cplus_demangle_v3_callback, mangled, buffer);
    free(mangled);
    if (!is_done)
        return name;
    size_t length = strlen(buffer->text);
    snprintf(buffer->text + length, sizeof buffer->text - length, "%s", suffix);
    return buffer->text;
}
