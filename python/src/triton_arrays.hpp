// The arrays that a Triton launch takes, and how those of the host reach the device. Everything here needs the GIL.
#pragma once

#include "objects.hpp"

namespace aqlet::python {

// A NumPy array or a CPU tensor. As on a GPU, a kernel may reach all of the allocation that it is a view of.
struct HostArray {
  std::byte* address = nullptr;
  std::span<std::byte> allocation = {};
  bool is_writable = true;
  bool runs_backwards = false;

  // Whether Triton may address it with 32-bit offsets, which have no sign.
  bool is_small() const { return allocation.size() <= INT32_MAX && !runs_backwards; }
};

// Throws argument_type for one that a kernel would misread.
HostArray describe_numpy_array(nb::handle array);

// What triton.reinterpret gives: the memory of its `base`, with another dtype.
bool is_triton_wrapper(nb::handle value);

bool is_tensor(nb::handle value);
// -1 for the CPU.
int gpu_of_tensor(nb::handle tensor);
size_t storage_size_of(nb::handle tensor);
HostArray describe_cpu_tensor(nb::handle tensor);

// The host's arrays of one launch. Those that overlap share one piece of device memory, and each keeps its address
// modulo 16.
class Staging {
 public:
  // The array goes to argument `index`.
  void add(size_t index, const HostArray& array) { arrays_.emplace_back(index, array); }
  bool empty() const { return arrays_.empty(); }

  // With `borrows`, the device uses writable arrays in place. The caller keeps them until the launch has ended.
  void place(const Device& device, bool borrows, std::span<Arg> args);
  // Brings back what the kernel changed in the copies. Returns false if that includes a read-only array.
  bool write_back() const;

 private:
  struct Piece {
    std::span<std::byte> host;
    bool is_writable;
    std::optional<Held<Memory>> memory = {};
    // What a copy held before the launch; empty for a loan.
    std::vector<std::byte> before = {};
  };

  std::vector<std::pair<size_t, HostArray>> arrays_;
  std::vector<Piece> pieces_;
};

}  // namespace aqlet::python
