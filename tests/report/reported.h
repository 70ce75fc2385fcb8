/*
 * reported.h - runs `heapmark report` on a made-up folder, and reads what it wrote.
 */
#ifndef REPORT_REPORTED_H
#define REPORT_REPORTED_H

#include "support/made_up.h"

#define MS 1e6

static inline const char *report(const char *folder)
{
    struct finished finished = HEAPMARK("report", "--no-export", folder);
    assert_string_equal(finished.err, "");
    assert_int_equal(finished.status, 0);
    return finished.out;
}

static inline const char *text_of(const char *name)
{
    return file_text(scratch_path(name));
}

#endif
