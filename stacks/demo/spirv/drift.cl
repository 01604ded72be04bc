kernel void drift(float dt, global const float *velocity, global float *position) {
  size_t i = get_global_id(0);
  position[i] += dt * velocity[i];
}
