#include "rig.hpp"

#include <sys/mman.h>

#include <atomic>
#include <thread>

#include "aqlet/file.hpp"
#include "object/elf_image.hpp"

namespace aqlet::test {

using namespace std::chrono_literals;

namespace {

constexpr size_t kPage = 4096;

uint16_t header_for(abi::PacketType type) {
  return abi::make_header(type, true, abi::FenceScope::system, abi::FenceScope::system);
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  const auto limit = std::chrono::steady_clock::now() + 120s;
  for (auto nap = 1us; !condition(); nap = std::min(2 * nap, 1000us)) {
    if (std::chrono::steady_clock::now() > limit) return false;
    std::this_thread::sleep_for(nap);
  }
  return true;
}

void let_it_run() { std::this_thread::sleep_for(40ms); }

int64_t value_of(uint64_t signal) { return std::atomic_ref(pointer_to<abi::AmdSignal>(signal)->value).load(); }
void set_signal(abi::AmdSignal* signal, int64_t value) { std::atomic_ref(signal->value).store(value); }
uint32_t load_word(uint32_t* word) { return std::atomic_ref(*word).load(); }
void store_word(uint32_t* word, uint32_t value) { std::atomic_ref(*word).store(value); }

uint64_t LoadedObject::kernel(std::string_view name) const {
  for (const KernelInfo& info : kernels)
    if (info.name == name) return address_of(memory) + info.descriptor_address;
  throw std::runtime_error("no kernel " + std::string(name));
}

Rig::Rig(sim::GpuOptions options) : machine_(sim::aqlet_sim_create_machine(sim::kInterfaceVersion)) {
  if (options.processor.empty()) options.processor = "gfx942";
  processor_ = options.processor;
  gpu_ = machine_->add_gpu(options);
}

Rig::~Rig() {
  gpu_.reset();
  for (const std::span<std::byte> pages : pages_) munmap(pages.data(), pages.size());
}

void* Rig::map(size_t bytes) {
  // A page that is left out keeps each mapping apart from the next.
  const size_t size = align_up(bytes, kPage);
  void* const pages = mmap(nullptr, size + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  pages_.emplace_back(static_cast<std::byte*>(pages), size + kPage);
  machine_->map({address_of(pages), pages, size, 1});
  return pages;
}

abi::AmdSignal* Rig::signal(int64_t value) {
  auto* const fresh = static_cast<abi::AmdSignal*>(map(sizeof(abi::AmdSignal)));
  fresh->kind = abi::AmdSignal::kUser;
  fresh->value = value;
  return fresh;
}

LoadedObject Rig::load(const Path& code_object, bool announce) {
  const CodeObject code = File::open(code_object).code_objects().front();
  const object::ElfImage image({object::as_text(code.image())});
  auto* const memory = static_cast<std::byte*>(map(image.loaded_size()));
  image.load({memory, image.loaded_size()}, address_of(memory));
  if (announce) machine_->add_code(address_of(memory), code.image());
  return {memory, {code.kernels().begin(), code.kernels().end()}};
}

uint64_t Rig::kernel(std::string_view name) {
  if (!packet_kernels_) packet_kernels_ = load(compile("test/sim/packets.hip", {.target = processor_, .version = 4}));
  return packet_kernels_->kernel(name);
}

abi::DispatchPacket Rig::dispatch_with(uint64_t kernel_object, std::span<const std::byte> kernarg) {
  auto* const arguments = static_cast<std::byte*>(map(kernarg.size() + 512));
  std::copy(kernarg.begin(), kernarg.end(), arguments);
  const auto& descriptor = *pointer_to<abi::KernelDescriptor>(kernel_object);
  abi::DispatchPacket packet{};
  packet.header = header_for(abi::PacketType::dispatch);
  packet.setup = 3;
  for (unsigned axis = 0; axis < 3; ++axis) packet.grid[axis] = packet.workgroup[axis] = 1;
  packet.private_segment_size = descriptor.private_size;
  packet.group_segment_size = descriptor.static_lds;
  packet.kernel_object = kernel_object;
  packet.kernarg_address = address_of(arguments);
  packet.completion_signal = address_of(signal());
  return packet;
}

abi::BarrierPacket Rig::barrier(abi::PacketType type, const std::vector<abi::AmdSignal*>& dependencies) {
  abi::BarrierPacket packet{};
  packet.header = header_for(type);
  for (size_t i = 0; i < dependencies.size(); ++i) packet.dependencies[i] = address_of(dependencies[i]);
  packet.completion_signal = address_of(signal());
  return packet;
}

RawQueue::RawQueue(Rig& rig, RawQueueOptions options)
    : options_(options), record_(static_cast<abi::AmdQueue*>(rig.map(sizeof(abi::AmdQueue)))) {
  auto* const slots = static_cast<abi::PacketSlot*>(rig.map(options.slots * sizeof(abi::PacketSlot)));
  for (uint32_t i = 0; i < options.slots; ++i)
    slots[i].header_and_setup = uint32_t{abi::make_header(abi::PacketType::invalid, false, {}, {})};
  record_->ring = address_of(slots);
  record_->slots = options.slots;
  handle_ = rig.gpu().add_queue({record_, &doorbell_, options.wakes, options.record, this});
}

uint64_t RawQueue::read_index() const { return std::atomic_ref(record_->read_index).load(); }

void RawQueue::write_slot(const abi::PacketSlot& packet) {
  const auto has_room = [&] { return written_ - read_index() < options_.slots; };
  if (!has_room()) {
    ring();
    ASSERT_TRUE(eventually(has_room));
  }
  abi::PacketSlot& slot = pointer_to<abi::PacketSlot>(record_->ring)[written_ % options_.slots];
  std::atomic_ref(record_->write_index).store(++written_);
  std::memcpy(slot.body, packet.body, sizeof slot.body);
  std::atomic_ref(slot.header_and_setup).store(packet.header_and_setup);
}

void RawQueue::ring() {
  std::atomic_ref(doorbell_).store(written_ - 1);
  if (options_.wakes) handle_->wake();
}

void RawQueue::run(const abi::DispatchPacket& packet) {
  submit(packet);
  ASSERT_TRUE(eventually([&] { return value_of(packet.completion_signal) <= 0 || heard().status || heard().fault; }));
  const Heard now = heard();
  for (const Error& error : now.findings) ADD_FAILURE() << error.what();
  ASSERT_FALSE(now.status || now.fault);
}

Heard RawQueue::heard() {
  const std::lock_guard lock(mutex_);
  return heard_;
}

Heard RawQueue::failure() {
  EXPECT_TRUE(eventually([&] { return heard().status || heard().fault; }));
  return heard();
}

void RawQueue::interrupt(uint32_t event_id) {
  const std::lock_guard lock(mutex_);
  heard_.interrupts.push_back(event_id);
}

void RawQueue::wave_interrupt() {
  const std::lock_guard lock(mutex_);
  ++heard_.wave_interrupts;
}

void RawQueue::finding(const Error& error) {
  const std::lock_guard lock(mutex_);
  heard_.findings.push_back(error);
}

void RawQueue::stopped(abi::QueueStatus status) {
  const std::lock_guard lock(mutex_);
  heard_.status = status;
}

void RawQueue::memory_fault(uint64_t address, bool is_write) {
  const std::lock_guard lock(mutex_);
  heard_.fault = {address, is_write};
}

void RawQueue::gpu_reset() {
  const std::lock_guard lock(mutex_);
  ++heard_.resets;
}

bool RawQueue::scratch_ready(uint32_t /*bytes_per_lane*/, uint32_t /*wave_size*/) {
  const std::lock_guard lock(mutex_);
  ++heard_.scratch_requests;
  if (options_.scratch_requests) ++*options_.scratch_requests;
  return scratch_allowed_;
}

void RawQueue::completed(const sim::PacketRecord& packet) {
  const std::lock_guard lock(mutex_);
  heard_.records.push_back({packet.index,
                            std::string(packet.kernel),
                            {packet.kernarg.begin(), packet.kernarg.end()},
                            packet.start_time,
                            packet.end_time});
}

}  // namespace aqlet::test
