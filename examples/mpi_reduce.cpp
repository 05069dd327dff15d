// Usage: mpirun -n RANKS mpi_reduce reduce.hsaco       One rank for each device; MPI carries the sums between machines.
#include <mpi.h>

#include <aqlet/aqlet.hpp>
#include <iostream>

namespace {

// The ranks on one machine share out its GPUs. With none, AQLET_DEVICE can name a simulated one.
aqlet::Device own_device() {
  MPI_Comm machine = MPI_COMM_NULL;
  int local_rank = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  const std::vector<aqlet::DeviceInfo> gpus = aqlet::Device::list();
  return aqlet::Device::open(gpus.empty() ? "" : gpus[local_rank % gpus.size()].name);
}

float local_sum(const char* path, int rank) {
  auto device = own_device();
  std::cout << "Rank " + std::to_string(rank) + " has " + device.info().name + "\n" << std::flush;
  auto in = device.upload(std::vector(256, static_cast<float>(rank + 1)));
  auto out = device.allocate<float>(1);
  device.queue().launch(device.load(path).kernel("reduce"), {.groups = 1, .block = 256, .lds = aqlet::lds<float>(256)},
                        in, out, 256);
  return out.download()[0];
}

}  // namespace

int main(int argc, char** argv) {
  int rank = 0, threading = 0;
  // The GPU runtime has threads of its own, though none calls MPI.
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    float sum = local_sum(argc > 1 ? argv[1] : "reduce.hsaco", rank);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) std::cout << "The sum over all ranks is " << sum << "\n";
  } catch (const aqlet::Error& error) {
    std::cerr << error.what() << "\n";
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return MPI_Finalize();
}
