/* Stands for every header of the C library, which Debian does not have for Hexagon. */
#ifndef LIBC_H
#define LIBC_H
#include <stddef.h>

#define alloca __builtin_alloca
#define assert(condition) ((condition) ? (void)0 : abort())

typedef struct FILE FILE;
extern FILE *stderr;
int fprintf(FILE *, const char *, ...);
size_t fread(void *, size_t, size_t, FILE *);
size_t fwrite(const void *, size_t, size_t, FILE *);
long write(int, const void *, size_t);

void *malloc(size_t);
void *calloc(size_t, size_t);
void *realloc(void *, size_t);
void free(void *);
__attribute__((noreturn)) void abort(void);
int abs(int);

void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);

double floor(double);
double sqrt(double);
double cos(double);
double sin(double);
double log(double);
double exp(double);
double pow(double, double);
double fabs(double);
long lrintf(float);
#endif
