/* Compiling shaders from an engine's own tools. Link kiln::build. docs/building.md is the manual.
 *
 * A builder owns worker processes and a cache. Give it whole projects, single jobs, or both at once: equal work is
 * done once. Every function but kiln_builder_destroy is safe from any thread. Callbacks run on the thread of the call
 * that was given them, and only during it. Running out of memory ends the process. */
#ifndef KILN_BUILD_H
#define KILN_BUILD_H

#include <kiln/job.h>
#include <kiln/options.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_builder kiln_builder;

typedef struct kiln_builder_desc {
    uint32_t struct_size;
    const char *cache;        /* A folder. Default: KILN_CACHE, or `kiln` in the user's cache folder. */
    uint64_t cache_limit;     /* In bytes. Default: KILN_CACHE_SIZE, or 5 GiB. */
    uint32_t worker_count;    /* Default: one for each core. They start when there is work. */
    uint32_t timeout_ms;      /* After which a compile counts as hung. Default: two minutes. */
    const char *worker_path;  /* Of kiln-compiler. Default: KILN_WORKER, beside this program, or on the PATH. */
    kiln_reporter reporter;   /* For this call alone. */
    const char *shared_cache; /* A folder or a URL. Default: none. */
    bool shared_cache_read_only;
    const char *farm;         /* As for `kiln build --farm`. Default: none. */
    bool no_local;            /* Local workers do only what the farm fails to. */
    uint32_t farm_jobs;       /* Batches out at once, where the farm cannot tell its size. Default: the controller's. */
    uint32_t farm_timeout_ms; /* Of silence, after which a batch is compiled here. Default: a minute. */
} kiln_builder_desc;

kiln_result kiln_builder_create(const kiln_builder_desc *desc, kiln_builder **out);
/* Ends the workers. Release its jobs and end its project sources first. Accepts null. */
void kiln_builder_destroy(kiln_builder *builder);

/* Projects */

/* Later versions may add fields at the end. */
typedef struct kiln_build_progress {
    bool checking; /* The build is done, and these are the plain compiles of `check`. */
    uint64_t jobs, jobs_done;
    double fraction;     /* Of the expected work; it never goes back. */
    double seconds_left; /* Negative while unknown. */
} kiln_build_progress;

typedef struct kiln_build_desc {
    uint32_t struct_size;
    const char *project; /* A folder or its kiln.yaml. Default: the working folder. */
    const char *output;  /* The library's folder. Default: build/shaders in the project's folder. */
    const kiln_setting *settings;
    size_t setting_count;
    /* With `output`, the library holds only what these two select. Without, its other shaders stay as they were. */
    const char *const *targets; /* Default: all. */
    size_t target_count;
    const char *const *only; /* Patterns for shaders' names. Default: all. */
    size_t only_count;
    const char *depfile;        /* For make and ninja. */
    const char *depfile_target; /* Default: `output`. */
    int32_t priority;
    bool keep_going; /* Compile every shader, even after one has failed. */
    bool check;      /* Also compile every permutation the plain way, and fail on any difference. */
    bool release;    /* Pack as small as can be, which takes longer. */
    bool rebalance;  /* Let families move between chunks. */
    bool locked;     /* Fail instead of changing the layout file. */
    kiln_reporter reporter;
    /* Called about ten times a second while compiling. Return false to cancel. */
    bool (*progress)(void *user, const kiln_build_progress *progress);
    void *user;
    /* Further outputs, each of which may be null. A file whose content stays the same is not touched. */
    const char *axes_header;    /* A C header with each shader's axes as enums. */
    const char *files_folder;   /* One file for each permutation. */
    const char *headers_folder; /* The same as C arrays. */
    bool depfile_outputs;       /* List those three in the depfile, so that make notices when one is deleted. */
    /* Files of kiln/recording.h. Within each chunk, what these used comes first, in the order of first use. */
    const char *const *order_by;
    size_t order_by_count;
    /* Only the permutations that these name are compiled and kept. */
    const char *const *strip_to;
    size_t strip_to_count;
} kiln_build_desc;

/* Blocks until the library is written. After a failure or a cancel the old library is as it was. `stats`, which may be
 * null, is filled either way. */
kiln_result kiln_build_project(kiln_builder *builder, const kiln_build_desc *desc, kiln_build_stats *stats);

/* Editing: a project as the source of a kiln_live. docs/editing.md is the manual. */

struct kiln_live_source; /* kiln/live_source.h */

/* What is read in place of one of the project's files, which need not exist. Patterns match only files that do. */
typedef struct kiln_project_file {
    const char *name; /* From the project's folder. */
    const void *bytes;
    size_t size;      /* Zero: up to the NUL. */
    const char *path; /* Instead of `bytes`: another file, which is watched. */
} kiln_project_file;

typedef struct kiln_project_source_desc {
    uint32_t struct_size;
    /* A folder or its kiln.yaml. Default: the working folder, or no folder at all if `files` has a kiln.yaml. */
    const char *project;
    const char *target; /* Not needed when the project has one target. */
    const kiln_setting *settings;
    size_t setting_count;
    const kiln_project_file *files;
    size_t file_count;
    bool no_watch;          /* Only kiln_project_source_refresh notices edits, and no thread is started. */
    kiln_reporter reporter; /* For this call alone. */
    /* A folder, for a project that is not trusted: it may read nothing outside, and use only the embedded compiler. */
    const char *confined_to;
} kiln_project_source_desc;

/* Copies `desc`, reads the project, and compiles nothing until it is asked to. Give `*out` to kiln_live_create, or else
 * call its `destroy`; it is valid until then or kiln_live_destroy, and the builder must outlast it. Mistakes in the
 * project are errors of its maps, which an edit mends. So this fails only with ARGUMENT, IO, or NOT_FOUND if there is
 * no project file. */
kiln_result kiln_project_source_create(kiln_builder *builder, const kiln_project_source_desc *desc,
                                       const struct kiln_live_source **out);
/* Looks at the files now and waits for the new plan, so that the next tick or finish knows of all saved before. */
void kiln_project_source_refresh(const struct kiln_live_source *source);
/* Adds or replaces one of `files`, such as an editor's unsaved text, and refreshes. With neither `bytes` nor `path`,
 * the disk's file counts again. Fails with ARGUMENT, and reports nothing. */
kiln_result kiln_project_source_set_file(const struct kiln_live_source *source, const kiln_project_file *file);
/* Counts the work behind the shaders that were fetched so far. What is about a library stays zero. */
void kiln_project_source_get_stats(const struct kiln_live_source *source, kiln_build_stats *stats);

/* Single jobs */

/* The fields mean what the keys of docs/projects.md mean. `arguments` is `args`, and `include_folders` `include`. */
typedef struct kiln_job_desc {
    uint32_t struct_size;
    const char *source; /* A path, or just a name when `text` is given. */
    const char *text;
    size_t text_size; /* Zero: up to the NUL. */
    kiln_language language;
    kiln_stage stage;
    const char *entry;
    const char *profile;
    const char *preamble;
    kiln_environment environment;
    kiln_optimization optimization;
    bool debug, reflect;
    uint32_t shift_b, shift_t, shift_s, shift_u;
    const kiln_define *defines; /* Of two with one name, the last counts. */
    size_t define_count;
    const char *const *arguments;
    size_t argument_count;
    const char *const *include_folders;
    size_t include_folder_count;
    kiln_include_callback include;
    void *user;
    int32_t priority;
    kiln_reporter reporter; /* For this call alone. */
    const char *compiler;
    kiln_code_format format;
    const char *format_version;
} kiln_job_desc;

/* Reads and copies all that the job needs, and returns without waiting for it. kiln/job.h has the rest. */
kiln_result kiln_job_submit(kiln_builder *builder, const kiln_job_desc *desc, kiln_job **out);

#ifdef __cplusplus
}
#endif

#endif
