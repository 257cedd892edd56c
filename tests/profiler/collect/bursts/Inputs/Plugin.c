// Built twice, into libraries that differ in this one constant.
#ifndef ANSWER
#define ANSWER 1
#endif

int answer(void) { return ANSWER; }
