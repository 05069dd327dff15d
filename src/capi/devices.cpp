// Devices, buffers, modules and kernels.
#include "capi/args.hpp"

using namespace aqlet;
using namespace aqlet::capi;

namespace {

DeviceOptions to_device_options(const aqlet_device_options* options) {
  DeviceOptions result;
  if (!options) return result;
  const Input in(options);
  constexpr Checks kChecks[] = {Checks::all, Checks::none, Checks::all, Checks::bounds};
  result.checks = kChecks[below(in->checks, std::size(kChecks), "a device's checks")];
  if (in->check_list) result.checks = in->check_list;
  result.threads = in->threads;
  if (in->kernel_deadline) result.kernel_deadline = to_timeout(in->kernel_deadline);
  if (in->drain_timeout) result.drain_timeout = to_timeout(in->drain_timeout).value_or(result.drain_timeout);
  result.claim_memory_faults = below(in->flags, AQLET_DEVICE_LEAVE_MEMORY_FAULTS << 1, "a device's flags") == 0;
  return result;
}

void throw_if(const std::optional<Error>& error) {
  if (error) throw Error(*error);
}

}  // namespace

aqlet_status aqlet_gpu_count(size_t* count) {
  return guard([&] { *AQLET_REQUIRED(count) = Device::list().size(); });
}
aqlet_status aqlet_device_open(const char* name, const aqlet_device_options* options, aqlet_device** device) {
  return create(device, [&] { return Device::open(name ? name : "", to_device_options(options)); });
}
aqlet_status aqlet_hip_device(int ordinal, aqlet_device** device) {
  return create(device, [&] { return hip::device(ordinal); });
}
aqlet_status aqlet_hip_device_of(ihipStream_t* stream, aqlet_device** device) {
  return create(device, [&] { return hip::device_of(stream); });
}
void aqlet_device_release(aqlet_device* device) { delete device; }

aqlet_status aqlet_device_get_properties(const aqlet_device* device, aqlet_device_properties* properties) {
  return guard([&] {
    const DeviceInfo& info = AQLET_VALUE(device).info();
    output(properties, {0, info.name.c_str(), info.product.c_str(), device->target.c_str(), info.pci_address.c_str(),
                        info.runtime_path.c_str(), info.runtime_version.c_str(), info.memory_bytes, info.simulated,
                        info.compute_units, info.max_lds, info.code_object_version, info.host_atomics});
  });
}

aqlet_status aqlet_device_synchronize(const aqlet_device* device, int64_t timeout) {
  return guard([&] { AQLET_VALUE(device).synchronize(to_timeout(timeout)); });
}
aqlet_status aqlet_device_can_access(const aqlet_device* device, const aqlet_device* owner, int* can) {
  return guard([&] { *AQLET_REQUIRED(can) = AQLET_VALUE(device).can_access(AQLET_VALUE(owner)); });
}

aqlet_status aqlet_device_set_output(const aqlet_device* device, aqlet_output_sink sink, void* context) {
  return guard([&] {
    if (!sink) return AQLET_VALUE(device).set_output({});
    AQLET_VALUE(device).set_output([sink, context](OutputStream stream, std::string_view text) {
      sink(context, stream == OutputStream::err, text.begin(), text.size());
    });
  });
}

aqlet_status aqlet_buffer_allocate(const aqlet_device* device, size_t size, aqlet_buffer** buffer) {
  return create(buffer, [&] { return AQLET_VALUE(device).allocate_bytes(size); });
}
aqlet_status aqlet_buffer_allocate_host(const aqlet_device* device, size_t size, aqlet_buffer** buffer) {
  return create(buffer, [&] { return AQLET_VALUE(device).allocate_host_bytes(size); });
}
aqlet_status aqlet_buffer_uninitialised(const aqlet_device* device, size_t size, aqlet_buffer** buffer) {
  return create(buffer, [&] { return AQLET_VALUE(device).uninitialised_bytes(size); });
}
aqlet_status aqlet_buffer_borrow(const aqlet_device* device, void* address, size_t size, void (*release)(void* context),
                                 void* context, aqlet_buffer** buffer) {
  std::shared_ptr<void> owner;
  if (const aqlet_status status = guard([&] { owner = release ? std::shared_ptr<void>(context, release) : nullptr; }))
    return status;
  return create(buffer, [&] { return AQLET_VALUE(device).borrow(address, size, owner); });
}
aqlet_status aqlet_buffer_slice(const aqlet_buffer* buffer, size_t offset, size_t size, aqlet_buffer** slice) {
  return create(slice, [&] { return AQLET_VALUE(buffer).slice_bytes(offset, size); });
}
void aqlet_buffer_release(aqlet_buffer* buffer) { delete buffer; }
void* aqlet_buffer_data(const aqlet_buffer* buffer) { return buffer ? buffer->value.data() : nullptr; }
size_t aqlet_buffer_size(const aqlet_buffer* buffer) { return buffer ? buffer->value.size_bytes() : 0; }

aqlet_status aqlet_buffer_write(const aqlet_buffer* buffer, size_t offset, const void* source, size_t size) {
  return guard([&] { AQLET_VALUE(buffer).write(offset, size ? AQLET_REQUIRED(source) : source, size); });
}
aqlet_status aqlet_buffer_read(const aqlet_buffer* buffer, size_t offset, void* destination, size_t size) {
  return guard([&] { AQLET_VALUE(buffer).read(offset, size ? AQLET_REQUIRED(destination) : destination, size); });
}
aqlet_status aqlet_buffer_fill(const aqlet_buffer* buffer, const void* pattern, size_t pattern_size) {
  return guard([&] { AQLET_VALUE(buffer).fill_with(AQLET_REQUIRED(pattern), pattern_size); });
}
aqlet_status aqlet_buffer_copy(const aqlet_buffer* destination, const aqlet_buffer* source) {
  return guard([&] { AQLET_VALUE(destination).copy_from(AQLET_VALUE(source)); });
}
aqlet_status aqlet_buffer_share(const aqlet_buffer* buffer, const aqlet_device* peer) {
  return guard([&] { AQLET_VALUE(buffer).share_with(AQLET_VALUE(peer)); });
}

aqlet_status aqlet_module_load(const aqlet_device* device, const aqlet_file* file, aqlet_module** module) {
  return create(module, [&] { return AQLET_VALUE(device).load(AQLET_VALUE(file)); });
}
aqlet_status aqlet_module_load_path(const aqlet_device* device, const char* path, aqlet_module** module) {
  return create(module, [&] { return AQLET_VALUE(device).load(AQLET_REQUIRED(path)); });
}
void aqlet_module_release(aqlet_module* module) { delete module; }

aqlet_status aqlet_module_kernel(const aqlet_module* module, const char* name, aqlet_kernel** kernel) {
  return create(kernel, [&] { return AQLET_VALUE(module).kernel(AQLET_REQUIRED(name)); });
}
aqlet_status aqlet_module_global(const aqlet_module* module, const char* name, aqlet_buffer** buffer) {
  return create(buffer, [&] { return AQLET_VALUE(module).global(AQLET_REQUIRED(name)); });
}
aqlet_status aqlet_hip_kernel(const aqlet_device* device, const void* function, aqlet_kernel** kernel) {
  return create(kernel, [&] { return hip::kernel(AQLET_VALUE(device), AQLET_REQUIRED(function)); });
}
void aqlet_kernel_release(aqlet_kernel* kernel) { delete kernel; }
const aqlet_kernel_info* aqlet_kernel_get_info(const aqlet_kernel* kernel) {
  return kernel ? to_handle(kernel->value.info()) : nullptr;
}
aqlet_status aqlet_kernel_with_types(const aqlet_kernel* kernel, const aqlet_arg* types, size_t count,
                                     aqlet_kernel** typed) {
  return create(typed, [&] {
    if (count != 0) AQLET_REQUIRED(types);
    std::vector<detail::ArgType> list(count);
    std::transform(types, types + count, list.begin(), to_type);
    return AQLET_VALUE(kernel).with_types(list);
  });
}

aqlet_status aqlet_kernel_global(const aqlet_kernel* kernel, const char* name, aqlet_buffer** buffer) {
  return create(buffer, [&] { return AQLET_VALUE(kernel).global(AQLET_REQUIRED(name)); });
}

aqlet_status aqlet_kernel_check(const aqlet_kernel* kernel, const aqlet_launch* launch, const aqlet_arg* args,
                                size_t arg_count) {
  return guard([&] { throw_if(AQLET_VALUE(kernel).check(to_launch(launch), ArgList(args, arg_count))); });
}
aqlet_status aqlet_kernel_check_shape(const aqlet_kernel* kernel, const aqlet_launch* launch) {
  return guard([&] { throw_if(AQLET_VALUE(kernel).check(to_launch(launch))); });
}
