#include "segments.h"

#include "weft/base/text.h"

static void add_entry(struct segments *segments, struct segment segment)
{
    struct bytes *bytes = &segments->outputs[segment.output];
    bytes_add_number(bytes, segment.type, 4);
    bytes_add_number(bytes, (uint32_t)segment.input, 4);
    bytes_add_number(bytes, segment.start, 8);
    bytes_add_number(bytes, segment.stop, 8);
    bytes_add_number(bytes, ++segments->timestamp, 8);
}

void segments_add(struct segments *segments, struct segment segment)
{
    if (segments->outputs[segment.output].count == 0)
        add_entry(segments, (struct segment){ .output = segment.output, .type = SEGMENT_VERSION });
    add_entry(segments, segment);
}

void segments_write(struct segments *segments, const char *path)
{
    struct pack *pack = pack_open(path, "zip");
    for (unsigned output = 0; output < MAX_OUTPUTS; output++) {
        if (segments->outputs[output].count == 0)
            continue;
        add_entry(segments, (struct segment){ .output = output, .type = SEGMENT_FOOTER });
        pack_add(pack, str64_printf("output.%04u", output).text, &segments->outputs[output]);
        free(segments->outputs[output].items);
    }
    pack_close(pack);
    *segments = (struct segments){ 0 };
}
