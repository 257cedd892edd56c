// A hot loop over an array of T, which uses the fields a and b.
#define WALK(T)                                                                \
  double walk##T(const struct T *all, int n) {                                 \
    double sum = 0;                                                            \
    for (int i = 0; i < n; i++)                                                \
      sum += all[i].a + all[i].b;                                              \
    return sum;                                                                \
  }
