/* Finds, in the background, the sites that a frame has asked `results->sites` for. */
#pragma once

#include "results.h"
#include "status.h"

/* Before a frame: takes the sites that were found, and names the status message's addresses. */
void site_job_refresh(struct results *results, struct status *status);

/* After a frame: starts on the sites that are wanted, unless a job is under way. */
void site_job_submit(struct results *results);
