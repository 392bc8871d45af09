/* The JSON of a tool's report, which `weft info` and `weft explain` write. */
#ifndef WEFT_CLI_REPORT_JSON_H
#define WEFT_CLI_REPORT_JSON_H

#include "output.h"
#include "weft/model/report.h"

/* Writes an array of the events that have a value in this state. The report may be NULL. */
void report_json_events(struct json *json, const char *key, const struct report *report,
                        enum counter_value_state state);

/* Writes the keys of a measurement, but for its counter values. */
void report_json_measurement(struct json *json, const struct measurement *measurement);

/* Writes the keys of `weft info` that only a report has. */
void report_json_write(struct json *json, const struct report *report);

#endif
