/* What info.c takes from info_capture.c and info_report.c. */
#ifndef WEFT_CLI_INFO_H
#define WEFT_CLI_INFO_H

#include "output.h"
#include "weft/formats/schedule.h"
#include "weft/model/report.h"

/* The keys that only a capture's threads have. */
void info_json_task(struct json *json, const struct thread *task);

void info_write_tasks(const struct invocation *invocation, const struct snapshot *snapshot);
void info_write_processors(const struct invocation *invocation, const struct snapshot *snapshot);

/* A list of the events that have a reading in this state. The report may be NULL. */
void info_json_events(struct json *json, const char *key, const struct report *report,
                      enum counter_value_state state);

/* The keys for all of a measurement but its readings. */
void info_json_measured(struct json *json, const struct measurement *measurement);

/* The keys that only a report has. */
void info_json_reports(struct json *json, const struct report *report);

#endif
