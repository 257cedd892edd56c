struct item {
  char kind;
  double price; /* in € */
  char flag;
};
double sum(const struct item *items, int count);
