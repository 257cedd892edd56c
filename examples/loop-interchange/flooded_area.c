/*
 * Totals the water over an elevation map for a range of sea levels.
 */
#include "../support.h"

#ifdef SMALL
#define MAP_COLS 80
#define MAP_ROWS 60
#define NR_LEVELS 30000
#else
#define MAP_COLS 3601
#define MAP_ROWS 3601
#define NR_LEVELS 8
#endif

struct elevation_map {
  int cols, rows;
  int16_t *metres;
};

#define ELEVATION(map, col, row) ((map)->metres[(row) * (map)->cols + (col)])

static inline int depth_below(int level, int ground) {
  return level > ground ? level - ground : 0;
}

uint64_t water_volume(const struct elevation_map *map, int level) {
  uint64_t volume = 0;
  int col, row;

  /* Hot nest */
  for (col = 0; col < map->cols; col++)
    for (row = 0; row < map->rows; row++)
      volume += depth_below(level, ELEVATION(map, col, row));

  return volume;
}

int main(int argc, char **argv) {
  struct elevation_map map = {.cols = MAP_COLS, .rows = MAP_ROWS};
  long i, nr_levels = rounds_to_run(argc, argv, NR_LEVELS);
  uint64_t volume, sum = 0;
  int col, row;

  map.metres = calloc(MAP_ROWS, MAP_COLS * sizeof(*map.metres));
  if (!map.metres)
    return 1;
  for (row = 0; row < map.rows; row++)
    for (col = 0; col < map.cols; col++)
      ELEVATION(&map, col, row) = (int16_t)noise(row, col);

  for (i = 0; i < nr_levels; i++) {
    volume = water_volume(&map, (int)(i * 19 % 256));
    sum = checksum(sum, &volume, sizeof(volume));
  }

  print_checksum(sum);
  free(map.metres);
  return 0;
}
