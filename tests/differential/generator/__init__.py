"""Seeded loop programs in C and C++, each defined on every input that the harness gives it.

  dice        choices, some of them rare
  kernel      the function around a nest: its sizes, its parameters and its caller
  storage     the kinds of array
  scope       what code at some depth of a nest can name, and expressions over that
  headers     the kinds of loop
  statements  what loops do
  nest        how loops and statements are put together
  tiles       nests that invite tiles
  layout      how they are written down
"""
