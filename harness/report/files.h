/*
 * files.h - reads experiments' folders, and writes the report's files.
 */
#ifndef REPORT_FILES_H
#define REPORT_FILES_H

#include "analysis/results.h"

/* Each folder has samples.jsonl, or else folders that have one. The list ends with NULL. */
struct results *results_load(const char *const *folders, GError **error);

/* The first line of a script or a LaTeX table, after its comment sign. Takes the file's name. */
#define SIGNATURE " heapmark wrote %s.%s, and will overwrite it: edit a copy.\n"

/* Removes FOLDER/NAME with each of the endings. The list ends with NULL. */
void remove_files(const char *folder, const char *name, const char *const *endings);

/* Does that to an earlier report's files: each with the first of the endings that is signed with
 * its own name. Those whose names are in the set `kept` stay; it may be NULL. */
void remove_signed(const char *folder, const char *const *endings, GHashTable *kept);

/* Fails if a report in this folder could replace files that no earlier report wrote. */
bool check_report_folder(const char *folder, GError **error);

bool make_folder(const char *folder, GError **error);

/* Writes FOLDER/NAME.ENDING whole or not at all, and frees `text`. */
bool write_taken(const char *folder, const char *name, const char *ending, char *text,
                 GError **error);

#endif
