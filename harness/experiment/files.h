/*
 * files.h - small jobs on files. One that cannot be read gives false.
 */
#ifndef EXPERIMENT_FILES_H
#define EXPERIMENT_FILES_H

#include "experiment/error.h"

/* Either may be NULL. */
bool same_file(const char *path, const char *other);

bool file_holds(const char *path, const char *text);

/* Writes it whole or not at all, and does not wait for the disk. */
bool file_replace(const char *path, const char *text, GError **error);

#endif
