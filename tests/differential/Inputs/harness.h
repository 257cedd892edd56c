// What generated kernels get their inputs from and show their results to.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum { KIND_FLOATING = 1, KIND_SIGNED = 2, KIND_BYTE = 4 };

// Describes an arithmetic type to the harness.
#define KIND(T)                                                                \
  (sizeof(T) * KIND_BYTE + ((T)0.5 != 0) + ((T) - 1 < (T)1) * KIND_SIGNED)

enum { AXES = 4 };

// A kernel before and after an edit, and the sizes for which it is defined.
struct Pair {
  const char *name;
  void (*original)(void);
  void (*edited)(void);
  long least[AXES], most[AXES];
};

// Ends with a null name.
extern const struct Pair pairs[];

long size_of(int axis);
// A distance between rows: their length, or more, or too little.
long stride_for(long columns);
long strided_count(long rows, long columns);

// Filled memory that counts as a result. A block may overlap earlier blocks.
void *block(int kind, long count, long columns);
void *own_block(int kind, long count, long columns);
void *row_table(int kind, long rows, long columns);
void *watch(void *start, int kind, long count, long columns);
// Numbers from zero up to the limit, with repeats.
const int *indices(long count, long limit);

// Objects live until the run ends, and may be handed out twice.
void keep(void *object, void (*destroy)(void *), long shape);
void *kept(void (*destroy)(void *), long shape);

// Output, whose order counts.
void see(double value);

#ifdef __cplusplus
}
#endif
