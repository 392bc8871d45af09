/* What info.c takes from info_capture.c. */
#ifndef WEFT_CLI_INFO_H
#define WEFT_CLI_INFO_H

#include "output.h"

/* The keys that only a capture's threads have. */
void info_json_task(struct json *json, const struct task *task);

void info_write_tasks(const struct invocation *invocation, const struct survey *survey);
void info_write_processors(const struct invocation *invocation, const struct census *census);

#endif
