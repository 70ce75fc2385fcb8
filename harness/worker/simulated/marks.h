/*
 * marks.h - the names at which callgrind writes out what it has counted since the last time.
 *
 * They are functions of simulated.so, so the build needs none of valgrind's headers, and stripping
 * keeps them. Unlike a toggle, writing out takes in every thread.
 */
#ifndef WORKER_SIMULATED_MARKS_H
#define WORKER_SIMULATED_MARKS_H

#define SIMULATED_START_MARK "open_timed_stretch"
#define SIMULATED_STOP_MARK "close_timed_stretch"

/* A third, within which the calling thread counts nothing. */
#define SIMULATED_UNCOUNTED "uncounted_call"

#endif
