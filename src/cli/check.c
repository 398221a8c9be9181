/* `weft check`: runs a program with checks on. The driver prints each finding as it occurs, and this file
 * sums them up afterwards. */
#include "cli/json_reader.h"
#include "cli/output.h"
#include "cli/program.h"

#include <stdlib.h>
#include <string.h>

struct finding {
    double process, number;
    bool is_error;
    const char *record;
};

struct findings {
    ARRAY(struct finding) list;
    size_t error_count;
};

/* Adds a finding. A later record of the same finding has its final count, and so replaces the earlier one. */
static void add_record(struct findings *findings, const char *record)
{
    struct bytes severity = {0};
    struct finding finding = {json_number(record, "process"), json_number(record, "number"),
                              !strcmp(json_text(record, "severity", &severity), "error"), record};

    bytes_free(&severity);
    for (size_t i = findings->list.count; i-- > 0;) {
        struct finding *earlier = &findings->list.items[i];
        if (earlier->process == finding.process && earlier->number == finding.number &&
            !strcmp(strstr(earlier->record, "\"severity\""), strstr(record, "\"severity\""))) {
            *earlier = finding;
            return;
        }
    }
    ARRAY_PUSH(&lasting, findings->list, finding);
    if (finding.is_error)
        findings->error_count++;
}

static void read_findings(FILE *records, struct findings *findings)
{
    char *line = NULL;
    size_t capacity = 0;

    for (ssize_t length; (length = getline(&line, &capacity, records)) > 0;)
        if (strstr(line, "\"severity\"") && strstr(line, "}\n"))
            add_record(findings, arena_print(&lasting, "%.*s", (int)length - 1, line));
    free(line);
    (void)fclose(records);
}

static void print_json(const struct findings *findings, struct outcome outcome)
{
    printf("{\"checked\":%s,\"status\":%d,\"errors\":%zu,\"warnings\":%zu,\"findings\":[",
           outcome.records ? "true" : "false", outcome.status, findings->error_count,
           findings->list.count - findings->error_count);
    for (size_t i = 0; i < findings->list.count; i++)
        printf("%s\n%s", i ? "," : "", findings->list.items[i].record);
    puts("]}");
}

static void print_summary(const struct findings *findings)
{
    (void)fputs("weft: ", stderr);
    output_colored(stderr, findings->error_count ? COLOR_BAD : COLOR_GOOD, "%s",
                   text_of_count(findings->error_count, "error"));
    (void)fprintf(stderr, ", %s\n", text_of_count(findings->list.count - findings->error_count, "warning"));
}

int command_check(const struct request *request)
{
    struct findings findings = {0};

    setenv("WEFT_CHECK", request->bounds_only ? "bounds" : "1", true);
    struct outcome outcome = program_watch(request, "WEFT_REPORT");
    program_remove_records();
    if (outcome.records) {
        read_findings(outcome.records, &findings);
        print_summary(&findings);
    } else {
        output_note("nothing was checked: %s did not use Weft", request->operands[0]);
    }
    if (request->json)
        print_json(&findings, outcome);
    if (findings.error_count)
        return EXIT_FAULT;
    return outcome.status || outcome.records ? outcome.status : EXIT_FAULT;
}
