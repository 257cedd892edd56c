// Built twice, into libraries that differ in this one constant.
int answer(void) { return ANSWER; }
