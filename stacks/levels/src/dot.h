#ifndef DOT_H
#define DOT_H

int dot(const signed char *a, const signed char *b, int count);

/* The CPU level that the loaded library was compiled for. */
const char *dot_level(void);

#endif
