// options: -cl-std=CL1.2
#include "ids.h"

constant int primes[] = {2, 3, 5, 7, 11}, squares[] = {1, 4, 9, 16};
constant int *constant tables[] = {primes + 1, squares, &primes[2]};
typedef struct { constant char *name; constant int *numbers; short count; } Row;
constant Row rows[] = {{"prime", primes, 5}, {"square", squares + 1, 3}};

kernel void point_to_each_other(global int *out) {
  constant Row *row = &rows[ID & 1];
  out[ID] = tables[ID % 3][ID % 2] * 65536 + row->name[ID % 5] * 256 + row->numbers[ID % row->count];
}

typedef struct { int first; short rest[4]; } Record;
constant Record records[] = {{1, {2, 3, 4, 5}}, {6, {7, 8, 9, 10}}};
constant short *constant inside[] = {&records[1].rest[2], records[0].rest + 1};

kernel void point_into_structs(global int *out) { out[ID] = inside[ID & 1][ID % 3 - 1] + records[1].rest[3]; }

kernel void or_an_argument(global int *out, constant int *given) {
  out[ID] = (ID % 3 ? primes : given + ID)[ID % 4];
}
