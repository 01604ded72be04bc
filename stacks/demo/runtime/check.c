#include <orbit/runtime.h>

int main(void) {
  float velocity[] = {2, -4}, position[] = {1, 1};
  orbit_drift(2, 0.5f, velocity, position);
  return position[0] == 2 && position[1] == -1 ? 0 : 1;
}
