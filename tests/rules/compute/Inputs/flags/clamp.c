/* Long enough to get its samples on any CPU, and short enough to inline. */
int clamp(int value) {
  unsigned bits = (unsigned)value * 2654435761U;
  bits = (bits ^ bits >> 15) * 2246822519U;
  bits = (bits ^ bits >> 13) * 3266489917U;
  return (int)(bits >> 24);
}
