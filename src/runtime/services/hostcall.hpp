// Serves the requests that waves make of the host, of which aqlet offers printf (and with it, assert). Thread-safe.
// One service, with one thread, belongs to one queue and one protocol.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "runtime/services/hostcall_buffers.hpp"

namespace aqlet::runtime {

class HostcallService {
 public:
  // `health` outlives the service.
  HostcallService(const std::shared_ptr<Context>& context, Health& health, HostcallProtocol protocol);
  ~HostcallService();

  uint64_t buffer() const { return buffer_->address(); }
  // What a kernel last wrote to its error stream, such as the text of a failed assert.
  std::string last_error_text();

 private:
  using Lane = HostcallBuffer::Lane;

  void listen();
  void serve(uint32_t service, Lane& lane);
  void add_printf_fragment(Lane& lane);

  Context& context_;
  Health& health_;
  const uint32_t packet_count_;
  const SharedSignal doorbell_;
  const std::unique_ptr<HostcallBuffer> buffer_;

  // Messages that have begun and not ended. Only the listener touches them.
  std::unordered_map<uint64_t, std::vector<uint64_t>> messages_;
  uint64_t next_message_ = 0;

  std::mutex mutex_;
  std::string last_error_text_;
  std::atomic<bool> stopping_ = false;
  std::thread listener_;
};

}  // namespace aqlet::runtime
