/* Writes a recording: editor_record FILE ITEM..., each item one pipeline, as "NAME AXIS=VALUE... + NAME? ...". A "?"
 * makes a stage optional. Items are first used in the order given. */
#include <kiln/recording.h>
#include <string.h>

enum {
    MOST = 16
};

static kiln_result add_item(kiln_recording *recording, char *text, uint64_t tick) {
    kiln_pipeline_stage stages[MOST];
    kiln_axis_value values[MOST];
    uint32_t stage_count = 0, value_count = 0;
    for (char *word = strtok(text, " +"); word && stage_count < MOST && value_count < MOST; word = strtok(NULL, " +")) {
        char *mark = strpbrk(word, "=?");
        if (mark && *mark == '=' && stage_count) {
            values[value_count++] = (kiln_axis_value){word, mark + 1};
            stages[stage_count - 1].value_count++;
        } else {
            stages[stage_count++] = (kiln_pipeline_stage){word, values + value_count, 0, mark != NULL};
        }
        if (mark)
            *mark = '\0';
    }
    return kiln_recording_add(recording, KILN_DESC(kiln_pipeline_state, .stages = stages, .stage_count = stage_count),
                              false, 1, tick);
}

int main(int count, char **words) {
    kiln_recording *recording = NULL;
    kiln_result result =
        kiln_recording_create(KILN_DESC(kiln_recording_desc, .reporter = kiln_stderr_reporter()), &recording);
    for (int i = 2; i < count && !result; i++)
        result = add_item(recording, words[i], (uint64_t)i - 1);
    if (!result)
        result = kiln_recording_save(recording, words[1]);
    kiln_recording_destroy(recording);
    return result != KILN_OK;
}
