#include "conform/trial.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "testing/testing.hpp"

namespace aqlet::conform {
namespace {

constexpr uint64_t kWidePoison = uint64_t{kPoison} << 32 | kPoison;

std::variant<Module, Skip> load(const Bench& bench, const std::string& unit, Variant variant) try {
  return bench.device.load(bench.kernels.find(unit, variant, bench.device.info().target));
} catch (const Skip& skip) {
  return skip;
} catch (const Error& error) {
  const DeviceInfo& device = bench.device.info();
  if (error.code() == Errc::no_matching_target)
    return Skip{fmt::format("no {} kernels are prebuilt for {}; build them with --cc", to_string(variant),
                            device.target.processor)};
  if (error.code() != Errc::unsupported) throw;
  // In words that hold no path, so that reports compare.
  return Skip{fmt::format("{} cannot load {} code objects", device.runtime_version, to_string(variant))};
}

std::mt19937_64 generator(uint64_t seed, std::string_view name) {
  std::vector<uint32_t> values(name.begin(), name.end());
  values.insert(values.end(), {static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)});
  std::seed_seq sequence(values.begin(), values.end());
  return std::mt19937_64(sequence);
}

// HIP keeps its segment to itself, so this is what it was given.
std::vector<std::byte> given_kernargs(const KernelInfo& kernel, const std::vector<Arg>& args) {
  std::vector<std::byte> bytes;
  for (size_t i = 0; i < std::min(args.size(), kernel.args.size()); ++i) {
    const ArgInfo& arg = kernel.args[i];
    bytes.resize(arg.offset + arg.size);
    if (arg.kind != ArgKind::dynamic_shared_pointer) std::memcpy(&bytes[arg.offset], args[i].data(), arg.size);
  }
  return bytes;
}

// The device can take a packet, and clear its header, before the doorbell.
uint32_t header_for(const Launch& launch) {
  const auto fence = [](Scope scope, abi::FenceScope automatic) {
    return scope == Scope::automatic ? automatic
           : scope == Scope::none    ? abi::FenceScope::none
           : scope == Scope::agent   ? abi::FenceScope::agent
                                     : abi::FenceScope::system;
  };
  return abi::make_header(abi::PacketType::dispatch, launch.barrier, fence(launch.acquire, abi::FenceScope::system),
                          fence(launch.release, abi::FenceScope::agent)) |
         uint32_t{launch.dimensions} << 16;
}

}  // namespace

Trial::Trial(Bench& bench, Journal& journal, const Case& current, uint64_t seed)
    : bench_(bench), journal_(journal), variant_(current.variant), random_(generator(seed, current.name)) {
  if (current.unit.empty()) return;
  journal_.enter("loading the code object");
  module_ = find_module(current.unit, current.variant);
  journal_.set_code(module_->file().name());
  journal_.enter("preparing the case");
}

std::string Trial::processor() const {
  return module().file().code_objects(device().info().target).front().target().processor;
}

Module Trial::find_module(const std::string& unit, Variant variant) {
  std::optional<Skip> first_skip;
  for (const Variant candidate : {Variant::v4, Variant::v5, Variant::v6, Variant::generic}) {
    if (variant != Variant::any && variant != candidate) continue;
    auto found = bench_.modules.find({unit, candidate});
    if (found == bench_.modules.end())
      found = bench_.modules.emplace(std::pair(unit, candidate), load(bench_, unit, candidate)).first;
    variant_ = candidate;
    if (const auto* module = std::get_if<Module>(&found->second)) return *module;
    if (!first_skip) first_skip = std::get<Skip>(found->second);
  }
  throw Skip(*first_skip);
}

Output Trial::output(size_t words) {
  journal_.enter("copying an output to the device");
  const Buffer<uint32_t> buffer = device().upload(Words(words, kPoison));
  kept_.push_back(buffer);
  return {buffer, journal_.add_output({})};
}

Output Trial::host_output(size_t words) {
  journal_.enter("allocating host memory");
  const HostBuffer<uint32_t> buffer = device().allocate_host<uint32_t>(words);
  std::fill(buffer.begin(), buffer.end(), kPoison);
  return {buffer, journal_.add_output(buffer)};
}

Words Trial::read(const Output& output) {
  journal_.enter("waiting for the kernel");
  device().synchronize();
  journal_.enter("copying an output from the device");
  Words words = output.buffer.download();
  journal_.set_output(output.number, words);
  if (std::all_of(words.begin(), words.end(), [](uint32_t word) { return word == kPoison; }))
    fail_unmarked(words.size());
  has_proof_ = true;
  earlier_.insert_or_assign(output.number, Earlier{output, words, journal_.last_packet()});
  return words;
}

// Every kernel's first argument is its output.
void Trial::fail_unmarked(size_t words) {
  for (const auto& [number, earlier] : earlier_)
    if (earlier.packet && earlier.output.buffer.download() != earlier.words)
      throw Failure{.message = "kernarg offset 0, the output",
                    .field = "kernarg",
                    .offset = 0,
                    .cause = kStaleArguments,
                    .expected = "this packet's buffer",
                    .actual = fmt::format("that of packet {}, to which the kernel wrote", earlier.packet->index)};
  throw Failure{
      .message = "the kernel left no mark",
      .cause = bench_.runs_kernels ? "" : "the device completes packets, but their kernels store nothing",
      .expected = "a store to its output",
      .actual = fmt::format("the poison in {}", words == 1 ? "its one word" : fmt::format("all {} words", words))};
}

Queue Trial::make_queue(QueueOptions options) {
  if (via_hip()) throw Skip{"HIP does not let its callers write packets"};
  journal_.enter("creating a queue");
  Queue queue = device().queue(options);
  journal_.add_queue(queue);
  return queue;
}

const Queue& Trial::queue() {
  if (!queue_) queue_ = make_queue();
  return *queue_;
}

PacketId Trial::note(const Queue& queue, uint64_t index, const abi::PacketSlot& packet, const std::string& name) {
  const auto dispatch = std::bit_cast<abi::DispatchPacket>(packet);
  SentPacket sent{{journal_.number_of(queue), index}, packet, name};
  if (!name.empty()) {
    const auto* const start = pointer_to<std::byte>(dispatch.kernarg_address);
    sent.kernargs.assign(start, start + kernel(name).info().kernarg_size);
  }
  if (dispatch.completion_signal != 0) sent.signal_before = testing::signal_value(dispatch.completion_signal);
  return journal_.add_packet(std::move(sent));
}

// A batch holds the doorbell back until the packet has been copied.
PacketId Trial::launch(const Queue& queue, const std::string& name, const Launch& launch,
                       const std::vector<Arg>& args) {
  journal_.enter("submitting a packet");
  Batch batch = queue.batch();
  batch.launch(kernel(name), launch, args);
  std::optional<testing::RingView> ring = testing::look_at_ring(queue);
  if (!ring) queue.wait();
  abi::PacketSlot& packet = ring.value().last;
  if (abi::type_of(packet.header_and_setup) != abi::PacketType::dispatch) packet.header_and_setup = header_for(launch);
  return note(queue, ring->write_index - 1, packet, name);
}

PacketId Trial::submit(const Queue& queue, const abi::PacketSlot& packet, const std::string& name) {
  journal_.enter("submitting a packet");
  const std::optional<testing::RingView> ring = testing::look_at_ring(queue);
  if (!ring) queue.wait();
  const PacketId id = note(queue, ring.value().write_index, packet, name);
  testing::submit_packet(queue, packet);
  return id;
}

void Trial::wait(const Queue& queue) {
  journal_.enter("waiting for the queue");
  queue.wait();
}

PacketId Trial::launch(const std::string& name, const Launch& config, const std::vector<Arg>& args) {
  if (!via_hip()) return launch(queue(), name, config, args);
  const PacketId id =
      journal_.add_packet({{0, hip_launches_++}, std::nullopt, name, given_kernargs(kernel(name).info(), args)});
  journal_.enter("launching through HIP");
  try {
    testing::launch_unchecked_on_hip(device(), kernel(name), config, args);
  } catch (const Error& error) {
    if (error.code() != Errc::unsupported) throw;
    throw Skip{fmt::format("not through {}: {}", error.text("runtime"), error.text("reason"))};
  }
  return id;
}

Words Trial::observe(const std::string& name, const Launch& config, size_t words, std::vector<Arg> args) {
  const Output out = output(words);
  args.insert(args.begin(), out.buffer);
  launch(name, config, args);
  return read(out);
}

void Trial::expect_refusal(const std::string& name, const Launch& config, std::vector<Arg> args,
                           std::string_view what) {
  args.insert(args.begin(), output(64).buffer);
  // HIP aborts the process when the device objects, which can come before the failure is told.
  const Failure accepted{.message = std::string(what),
                         .field = "group_segment_size",
                         .expected = "refused",
                         .actual = via_hip() ? "accepted by HIP" : "accepted"};
  if (via_hip()) bench_.announce(accepted);
  try {
    launch(name, config, args);
  } catch (const Error& error) {
    if (error.code() == (via_hip() ? Errc::driver_error : Errc::lds_limit) || error.code() == Errc::out_of_memory)
      return;
    throw;
  }
  throw Failure(accepted);
}

uint64_t bytes_at(const Words& words, size_t offset, size_t size) {
  uint64_t value = 0;
  std::memcpy(&value, reinterpret_cast<const char*>(words.data()) + offset, size);
  return value;
}

std::optional<uint64_t> minimum_at(const Words& words, size_t word) {
  const uint64_t value = bytes_at(words, 4 * word, 8);
  return value == kWidePoison ? std::nullopt : std::optional(value);
}

void expect_equal(Failure at, uint64_t expected, uint64_t actual) {
  if (expected != actual) expect_that(false, std::move(at), std::to_string(expected), actual);
}

void expect_that(bool holds, Failure at, const std::string& expected, uint64_t actual) {
  if (holds) return;
  at.expected = expected;
  at.actual = std::to_string(actual);
  if (at.hint.empty() && (actual == kPoison || actual == kWidePoison))
    at.hint = "that is the poison, so no kernel wrote it";
  throw std::move(at);
}

}  // namespace aqlet::conform
