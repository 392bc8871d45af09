#include "weft/base/delta_codec.h"

#include <endian.h>
#include <string.h>

#include "weft/base/number.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    GROUP_ROWS = 32, /* one leap, as from thread to thread, widens only so many */
};

static uint64_t word_at(const unsigned char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Maps small differences of either sign to small numbers. */
static uint64_t zigzag_encode(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static uint64_t zigzag_decode(uint64_t encoded)
{
    return encoded >> 1 ^ (0 - (encoded & 1));
}

static unsigned char *encode_column(const unsigned char *word, size_t count, size_t row_size,
                                    uint64_t above, unsigned char *out)
{
    uint64_t differences[GROUP_ROWS];
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++, word += row_size) {
        bits |= differences[i] = zigzag_encode(word_at(word) - above);
        above = word_at(word);
    }
    unsigned width = bits ? WORD_BYTES - (unsigned)__builtin_clzll(bits) / 8 : 0;
    *out++ = (unsigned char)width;
    for (size_t i = 0; i < count && width > 0; i++, out += width)
        memcpy(out, &(uint64_t){ htole64(differences[i]) }, WORD_BYTES);
    return out;
}

size_t delta_encode(const void *rows, size_t count, size_t row_size, unsigned char *encoded)
{
    unsigned char *out = encoded;
    for (size_t first = 0; first < count; first += GROUP_ROWS) {
        const unsigned char *row = (const unsigned char *)rows + first * row_size;
        for (const unsigned char *word = row; word < row + row_size; word += WORD_BYTES)
            out = encode_column(word, (size_t)min_u64(GROUP_ROWS, count - first), row_size,
                                first > 0 ? word_at(word - row_size) : 0, out);
    }
    return (size_t)(out - encoded);
}

static void decode_column(const unsigned char *in, unsigned width, size_t count, size_t row_size,
                          uint64_t above, unsigned char *word)
{
    for (size_t i = 0; i < count && width == 0; i++)
        memcpy(word + i * row_size, &above, WORD_BYTES);
    for (size_t i = 0; i < count && width > 0; i++, in += width, word += row_size) {
        above += zigzag_decode(little_endian(in, WORD_BYTES) & UINT64_MAX >> (64 - 8 * width));
        memcpy(word, &above, WORD_BYTES);
    }
}

bool delta_decode(const unsigned char *encoded, size_t size, size_t count, size_t row_size,
                  void *rows)
{
    size_t at = 0;
    for (size_t first = 0; first < count; first += GROUP_ROWS) {
        size_t group = (size_t)min_u64(GROUP_ROWS, count - first);
        unsigned char *row = (unsigned char *)rows + first * row_size;
        for (unsigned char *word = row; word < row + row_size; word += WORD_BYTES) {
            unsigned width = at < size ? encoded[at++] : UINT8_MAX;
            if (width > WORD_BYTES || group * width > size - at)
                return false;
            decode_column(encoded + at, width, group, row_size,
                          first > 0 ? word_at(word - row_size) : 0, word);
            at += group * width;
        }
    }
    return at == size;
}
