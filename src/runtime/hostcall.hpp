// Serves the requests that waves make of the host, of which aqlet offers printf (and with it, assert).
//
// A wave takes a packet from the buffer's free stack, pushes it on the ready stack, rings the doorbell and spins until
// the host clears the packet's control bit. One service, with one thread, belongs to one queue. The layout is that of
// the ROCm device libraries; the buffer is writable by kernels, so nothing that is read from it is trusted.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "runtime/context.hpp"

namespace aqlet::runtime {

class HostcallService {
 public:
  // `health` outlives the service.
  HostcallService(const std::shared_ptr<Context>& context, Health& health);
  ~HostcallService();

  uint64_t buffer() const;
  // What a kernel last wrote to its error stream, such as the text of a failed assert.
  std::string last_error_text();

 private:
  struct Control;
  struct Header;
  using Lane = uint64_t[8];

  void listen();
  void serve_ready_packets();
  void serve(uint32_t service, Lane& lane);
  void add_printf_fragment(Lane& lane);

  Context& context_;
  Health& health_;
  const uint64_t packet_count_;
  const std::shared_ptr<std::byte> memory_;
  Control* const control_;
  Header* const headers_;
  Lane* const lanes_;
  const OneShot doorbell_;

  // Messages that have begun and not ended. Only the listener touches them.
  std::unordered_map<uint64_t, std::vector<uint64_t>> messages_;
  uint64_t next_message_ = 0;

  std::mutex mutex_;
  std::string last_error_text_;
  std::atomic<bool> stopping_ = false;
  std::thread listener_;
};

}  // namespace aqlet::runtime
