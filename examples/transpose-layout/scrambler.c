// Scrambles a block column by column, with one key stream for all of it, as an
// interleaver does. Each byte depends on all those before, so the order stays.
#include "../support.h"

typedef struct {
  int rows, cols;
  uint16_t *cells;
} Block;

#define CELL(b, r, c) ((b)->cells[(r) * (b)->cols + (c)])

static void block_init(Block *block, int rows, int cols) {
  block->rows = rows;
  block->cols = cols;
  block->cells = malloc(sizeof(uint16_t) * rows * cols);
  for (int k = 0; k < rows * cols; k++)
    block->cells[k] = (uint16_t)(k * 40503U >> 7);
}

static uint32_t scramble(Block *block, uint32_t key) {
  // Hot nest
  for (int c = 0; c < block->cols; c++)
    for (int r = 0; r < block->rows; r++) {
      key = key * 5 + CELL(block, r, c);
      CELL(block, r, c) = (uint16_t)(key >> 9);
    }
  return key;
}

int main(int argc, char **argv) {
  Block block;
  block_init(&block, 3000, 2048);
  uint32_t key = 1;
  for (long round = 0; round < rounds_to_run(argc, argv, 6); round++)
    key = scramble(&block, key);
  print_checksum(key + CELL(&block, 17, 5));
  free(block.cells);
  return 0;
}
