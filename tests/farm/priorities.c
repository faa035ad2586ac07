/* farm_priorities URL PID: queues a background, a normal and an urgent batch on a NATS farm whose one compiler is
 * stopped, lets that process go on, and prints the priorities in the order in which the worker answered. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "pipeline/compiler/envelope.h"
#include "pipeline/compiler/tool.h"
#include "pipeline/farm/session.h"
#include "system/thread.h"

#include <signal.h>

int main(int argc, char **argv) {
    kiln_tool tool;
    kiln_farm_reason reason;
    if (argc != 3 || kiln_tool_find(NULL, NULL, NULL, &tool))
        return 2;
    kiln_tool_name name = kiln_tool_name_of(&tool.identity, &(kiln_digest){{0}});
    kiln_session *session = kiln_session_start(&(kiln_session_desc){argv[1], ".", .timeout_ms = 60000}, &reason);
    if (!session || !kiln_session_capacity(session, name.text, &reason))
        return 1;
    /* The worker refuses this batch, which is answer enough. */
    kiln_file_write("nonsense", kiln_span_of("?"), KILN_SURVIVE_KILL);
    int32_t priorities[] = {-100, 0, 100};
    for (size_t i = 0; i < KILN_COUNT(priorities); i++)
        kiln_session_send(
            session,
            (kiln_farm_task){.input = "nonsense", .output = "out", .priority = priorities[i], .tool = name.text}, 0,
            &priorities[i]);
    kiln_sleep_ms(500);
    kill((pid_t)strtol(argv[2], NULL, 10), SIGCONT);
    for (kiln_session_end end; kiln_session_count(session);)
        if (kiln_session_next(session, 10, &end))
            printf("%d: %s\n", *(int32_t *)end.user, end.reason.text);
    kiln_session_stop(session);
    kiln_tool_free(&tool);
    return 0;
}
