// Reads formulas in reverse Polish notation, one to a line, and prints the sum
// of each over x = 1 to N.
#include <stdio.h>
#include <stdlib.h>

enum { Depth = 64 };

struct stack {
  unsigned long values[Depth];
  int size;
};

static void fail(const char *why) {
  fprintf(stderr, "calc: %s\n", why);
  exit(1);
}

static void push(struct stack *stack, unsigned long value) {
  if (stack->size == Depth)
    fail("the formula is too deep");
  stack->values[stack->size++] = value;
}

static unsigned long pop(struct stack *stack) {
  if (stack->size == 0)
    fail("an operand is missing");
  return stack->values[--stack->size];
}

static unsigned long apply(char operation, unsigned long a, unsigned long b) {
  switch (operation) {
  case '%':
    return b ? a % b : 0;
  case '/':
    return b ? a / b : 0;
  case '<':
    return a < b;
  case '&':
    return a & b;
  case '^':
    return a ^ b;
  case '-':
    return a - b;
  case '*':
    return a * b;
  case '+':
    return a + b;
  default:
    fail("unknown operator");
    return 0;
  }
}

static unsigned long evaluate(const char *formula, unsigned long x) {
  struct stack stack;
  stack.size = 0;
  for (const char *at = formula; *at && *at != '\n'; ++at) {
    if (*at >= '0' && *at <= '9') {
      push(&stack, (unsigned long)(*at - '0'));
    } else if (*at == 'x') {
      push(&stack, x);
    } else if (*at != ' ') {
      const unsigned long b = pop(&stack), a = pop(&stack);
      push(&stack, apply(*at, a, b));
    }
  }
  return pop(&stack);
}

int main(int count, char **arguments) {
  const unsigned long last = count > 1 ? strtoul(arguments[1], NULL, 10) : 10;
  char formula[256];
  while (fgets(formula, sizeof formula, stdin)) {
    unsigned long sum = 0;
    for (unsigned long x = 1; x <= last; ++x)
      sum += evaluate(formula, x);
    printf("%lu\n", sum);
  }
  return 0;
}
