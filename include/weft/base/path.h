/* File names. Every `char *` result is the caller's to free. */
#ifndef WEFT_BASE_PATH_H
#define WEFT_BASE_PATH_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "weft/base/error.h"

struct names {
    char **items;
    size_t count;
    size_t capacity;
};

char *path_join(const char *directory, const char *name);

/* The directory that holds a path, spelled as simply as the path allows. */
char *path_parent(const char *path);

/* The part after the last slash, within `path` itself. */
const char *path_name(const char *path);

bool path_is_directory(const char *path);
bool path_is_link(const char *path);

/* A directory's entries, sorted as bytes. On failure there is nothing to clear. */
bool path_list(const char *directory, struct names *names, struct error *error);

/* Those whose names match a shell pattern. None if the directory cannot be read. */
struct names path_list_matching(const char *directory, const char *pattern);
bool path_matches(const char *name, const char *pattern);
void names_clear(struct names *names);

/* What changes whenever a file does. */
struct file_stamp {
    uint64_t inode;
    uint64_t size;
    uint64_t modified_ns, changed_ns;
};

struct file_stamp path_stamp(const struct stat *status);
bool path_has_stamp(const char *path, const struct file_stamp *stamp);
uint64_t path_time_ns(struct timespec time);

/* weft's directory under an XDG variable, or else under that place in the home. NULL without
 * either. */
char *path_of_user(const char *variable, const char *in_home);

/* With all that are above it. A failure shows when it is used. */
void path_make_directory(const char *directory);

/* To a file that does not exist yet. False, with errno set, on failure. */
bool path_copy(const char *source, const char *target);

/* A temporary file that is gone once it is closed, or -1. */
int path_open_nameless(void);

/* Such a file with the rest of a descriptor's bytes; or -1, with errno set. */
int path_copy_to_nameless(int input);

#endif
