#include "aqlet/file.hpp"
#include "load.hpp"

int main(int count, char** words) {
  return aqlet::bench::time_reader(count, words, [](const char* path) {
    const aqlet::File file = aqlet::File::open(path);
    uint64_t sum = 0;
    for (const aqlet::KernelInfo& kernel : file.code_objects()[0].kernels()) {
      sum += kernel.name.size() + kernel.symbol.size() + kernel.kernarg_size + kernel.kernarg_align +
             kernel.static_lds + kernel.private_size + kernel.wave_size + kernel.sgprs + kernel.max_block_size;
      for (const aqlet::ArgInfo& arg : kernel.args) sum += arg.offset + arg.size + to_string(arg.kind).size();
    }
    return sum;
  });
}
