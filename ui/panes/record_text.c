/* Leaves out of a record's text what its names say as well. */
#include "record_text.h"

#include <inttypes.h>

#include "../canvas.h"

struct str512 function_text(const struct frame *frame, int cells)
{
    struct str512 text = frame_text(frame);
    if (canvas_measure(text.text) <= cells)
        return text;
    const char *name = frame->function ? frame->function : text.text;
    const char *offset = frame->function && frame->function_offset > 0 ? "+" ELLIPSIS : "";
    cells -= canvas_measure(offset);
    if (canvas_measure(name) <= cells)
        return str512_printf("%s%s", name, offset);
    /* No character has more than four bytes. */
    name += sat_sub(strlen(name), 4 * (size_t)cells);
    while ((*name & 0xc0) == 0x80 || canvas_measure(name) >= cells)
        name++;
    return str512_printf(ELLIPSIS "%s%s", name, offset);
}

struct str512 text_without_pc(const struct decoded_record *decoded)
{
    const char *text = decoded->text.text;
    bool is_data = record_is_data(&decoded->record);
    struct str64 pc = str64_printf(" %s 0x%" PRIx64, is_data ? "by PC" : "@", decoded->record.pc);
    const char *found = strstr(text, pc.text);
    if (!found)
        return decoded->text;
    const char *rest = found + strlen(pc.text);
    if (decoded->record.kind == RECORD_IFETCH && decoded->raw.code_size > 0 && *rest)
        return str512_printf("%s", text_skip_blanks(rest));
    return str512_printf("%.*s%s", (int)(found - text), text, rest);
}

void drop_named_addresses(char *text)
{
    for (char *address = text; (address = strstr(address, "0x"));) {
        char *name = address + 2 + strspn(address + 2, "0123456789abcdef");
        char *end = name + strlen(" <");
        if (!text_starts_with(name, " <")) {
            address = name;
            continue;
        }
        /* A C++ name has angle brackets of its own. */
        for (int depth = 1; *end && (depth += (*end == '<') - (*end == '>')) > 0;)
            end++;
        text_remove_start(end, *end != '\0');
        text_remove_start(address, (size_t)(name - address) + strlen(" <"));
    }
}
