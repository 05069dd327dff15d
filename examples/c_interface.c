/* Usage: c_interface reduce.hsaco       The first launch, in C. */
#include <aqlet.h>
#include <stdio.h>
#include <stdlib.h>

static void check(aqlet_status status) {
  if (status == AQLET_OK) return;
  fprintf(stderr, "error[%s]: %s\n", aqlet_status_name(status), aqlet_error_message(aqlet_last_error()));
  exit(1);
}

int main(int argc, char** argv) {
  const unsigned count = 256;
  const float half = 0.5F;
  float sum = 0;
  aqlet_device* device;
  aqlet_module* module;
  aqlet_kernel* reduce;
  aqlet_queue* queue;
  aqlet_buffer *in, *out;

  check(aqlet_device_open(NULL, NULL, &device));
  check(aqlet_module_load_path(device, argc > 1 ? argv[1] : "reduce.hsaco", &module));
  check(aqlet_module_kernel(module, "reduce", &reduce));
  check(aqlet_queue_create(device, NULL, &queue));
  check(aqlet_buffer_allocate(device, count * sizeof(float), &in));
  check(aqlet_buffer_allocate(device, sizeof(float), &out));
  check(aqlet_buffer_fill(in, &half, sizeof half));

  const aqlet_launch launch = {
      .struct_size = sizeof launch, .groups = {1, 1, 1}, .block = {256, 1, 1}, .lds_bytes = 256 * sizeof(float)};
  const aqlet_arg args[] = {
      {AQLET_ARG_BUFFER, 0, in}, {AQLET_ARG_BUFFER, 0, out}, {AQLET_ARG_INTEGER, sizeof count, &count}};
  check(aqlet_queue_launch(queue, reduce, &launch, args, 3));
  check(aqlet_buffer_read(out, 0, &sum, sizeof sum));
  printf("The sum is %g\n", sum);

  /* Any order will do. */
  aqlet_device_release(device);
  aqlet_module_release(module);
  aqlet_kernel_release(reduce);
  aqlet_queue_release(queue);
  aqlet_buffer_release(in);
  aqlet_buffer_release(out);
  return 0;
}
