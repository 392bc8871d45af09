#include "grouping.h"

#include "finder.h"
#include "timeline.h"

struct regrouping {
    struct errand errand;
    const struct survey *survey;
    enum lane_subject subject;
    struct lanes *lanes;
};

static void lay_out(struct errand *errand, struct onlooker onlooker)
{
    struct regrouping *grouping = (struct regrouping *)errand;
    (void)onlooker;
    grouping->lanes = lanes_of_survey(grouping->survey, grouping->subject, NULL);
}

static void clear(struct errand *errand)
{
    lanes_free(((struct regrouping *)errand)->lanes);
}

static void adopt(struct explorer *explorer, struct lanes *lanes)
{
    uint64_t time = explorer->cursor.time;
    lanes_free(explorer->chosen_lanes);
    explorer->chosen_lanes = lanes;
    explorer->message = (struct message){ 0 };
    finder_forget_sightings(explorer);
    timeline_follow(explorer);
    explorer->cursor.time = time;
}

void grouping_cycle(struct explorer *explorer)
{
    enum lane_subject usual = explorer->analysis->lanes->subject;
    enum lane_subject subject = timeline_subject(explorer);
    bool has_nodes = usual == LANES_OF_CPUS && explorer->traits.has_nodes;
    if (explorer->mode == MODE_DIFF || explorer->options->driver) {
        tell_note(explorer, "With a second schedule, lanes are cpus.");
    } else if (!explorer->survey->complete) {
        tell_note(explorer, "That needs the whole trace to be read; try again then.");
    } else if (usual == LANES_OF_THREADS) {
        tell_note(explorer, "The trace names no cpu, so lanes can only be threads.");
    } else if (subject == usual || (subject == LANES_OF_THREADS && has_nodes)) {
        struct regrouping *grouping = memory_zeroed(1, sizeof *grouping);
        *grouping = (struct regrouping){ { lay_out, clear },
                                         explorer->survey,
                                         subject == usual ? LANES_OF_THREADS : LANES_OF_NODES,
                                         NULL };
        runner_send(explorer->runners[JOB_LANES], &grouping->errand);
        tell_note(explorer, "Laying out the lanes…");
    } else {
        adopt(explorer, NULL);
    }
}

void grouping_refresh(struct explorer *explorer)
{
    struct regrouping *grouping = runner_take(explorer->runners[JOB_LANES]);
    if (!grouping)
        return;
    adopt(explorer, grouping->lanes);
    grouping->lanes = NULL;
    errand_free(&grouping->errand);
}
