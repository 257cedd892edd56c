// Rain runs down a hillside: each cell passes on part of what reaches it.
#include "../support.h"

#ifdef SMALL
#define SLOPE_WIDTH 40
#define SLOPE_LENGTH 40
#define STORMS 200000
#else
#define SLOPE_WIDTH 2000
#define SLOPE_LENGTH 2000
#define STORMS 35
#endif

typedef float Contour[SLOPE_WIDTH];

void Hill_Drain(Contour *pWater, const Contour *pSoak, unsigned nContours,
                float fRain) {
  // Hot nest
  for (unsigned uAcross = 0; uAcross < SLOPE_WIDTH; ++uAcross)
    for (unsigned uDown = 1; uDown < nContours; ++uDown) {
      const float fArriving = pWater[uDown - 1][uAcross] + fRain;
      pWater[uDown][uAcross] = 0.5f * pWater[uDown][uAcross] +
                               fArriving * (1.0f - pSoak[uDown][uAcross]);
    }
}

int main(int argc, char **argv) {
  Contour *pWater = calloc(SLOPE_LENGTH, sizeof(Contour));
  Contour *pSoak = calloc(SLOPE_LENGTH, sizeof(Contour));
  if (pWater == NULL || pSoak == NULL)
    abort();
  for (unsigned uDown = 0; uDown < SLOPE_LENGTH; ++uDown)
    for (unsigned uAcross = 0; uAcross < SLOPE_WIDTH; ++uAcross)
      pSoak[uDown][uAcross] = 0.5f + (float)noise(uDown, uAcross) / 512;

  const long nStorms = rounds_to_run(argc, argv, STORMS);
  for (long iStorm = 0; iStorm < nStorms; ++iStorm)
    Hill_Drain(pWater, pSoak, SLOPE_LENGTH, (float)(1 + iStorm % 7));

  print_checksum(checksum(0, pWater, SLOPE_LENGTH * sizeof(Contour)));
  free(pWater);
  free(pSoak);
  return 0;
}
