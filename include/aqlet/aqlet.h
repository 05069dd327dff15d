/* aqlet's C interface (C99), and its stable binary interface. The C++ headers describe each operation in full.
 *
 * Errors     A function returns AQLET_OK or a code, and aqlet_last_error() then has the message and the numbers. On
 *            failure an output handle is set to NULL. No exception crosses this interface.
 * Handles    Release each exactly once, in any order and at any time, also with work in flight. Releasing NULL does
 *            nothing. Text and aqlet_kernel_info are borrowed from the handle that gave them.
 * Structs    Zero the struct and set struct_size to its sizeof, as AQLET_INIT does; zero is every field's default.
 *            Later releases only append fields. aqlet_arg and aqlet_setting, which go in arrays, never change.
 * Threads    Any thread may use any handle, except that a batch or a recorder belongs to one thread.
 * Timeouts   In nanoseconds. AQLET_DEFAULT_TIMEOUT is the queue's own, which by default is no limit. Any other that is
 *            0 or less expires at once.
 */
#ifndef AQLET_AQLET_H
#define AQLET_AQLET_H

#include <stddef.h>
#include <stdint.h>

#include "aqlet/error_codes.h"
#include "aqlet/export.h"

#ifdef __cplusplus
extern "C" {
#define AQLET_INIT(type)              \
  [] {                                \
    type value{};                     \
    value.struct_size = sizeof value; \
    return value;                     \
  }()
#else
#define AQLET_INIT(type) {.struct_size = sizeof(type)}
#endif

#define AQLET_DEFAULT_TIMEOUT (-1)

typedef struct aqlet_error aqlet_error;
typedef struct aqlet_file aqlet_file;
typedef struct aqlet_kernel_info aqlet_kernel_info;
typedef struct aqlet_device aqlet_device;
typedef struct aqlet_buffer aqlet_buffer;
typedef struct aqlet_module aqlet_module;
typedef struct aqlet_kernel aqlet_kernel;
typedef struct aqlet_queue aqlet_queue;
typedef struct aqlet_batch aqlet_batch;
typedef struct aqlet_event aqlet_event;
typedef struct aqlet_recorder aqlet_recorder;
typedef struct aqlet_recording aqlet_recording;
typedef struct aqlet_hip_stream aqlet_hip_stream;
struct ihipGraph;
struct ihipStream_t;

AQLET_API const char* aqlet_version(void);

/* ---- Errors ---- */

typedef int32_t aqlet_status;
/* AQLET_OK, and codes such as AQLET_ERROR_LDS_LIMIT, which aqlet/error_codes.h lists. */
#define AQLET_ROW(cxx_name, c_name, number, name, status, survives) , AQLET_ERROR_##c_name = number
enum { AQLET_OK = 0 AQLET_ERROR_CODES(AQLET_ROW) };
#undef AQLET_ROW

/* As in "lds-limit". */
AQLET_API const char* aqlet_status_name(aqlet_status status);
/* This thread's last failure, or NULL. It is valid until the thread's next one. */
AQLET_API const aqlet_error* aqlet_last_error(void);
AQLET_API aqlet_status aqlet_error_code(const aqlet_error* error);
AQLET_API const char* aqlet_error_message(const aqlet_error* error);
/* NULL past the last field, and for a field that the error lacks. */
AQLET_API const char* aqlet_error_field_name(const aqlet_error* error, size_t index);
AQLET_API const char* aqlet_error_text(const aqlet_error* error, const char* field);
/* 1 if the field is a number, else 0. */
AQLET_API int aqlet_error_number(const aqlet_error* error, const char* field, uint64_t* number);
/* Further findings of the same wait; NULL past the last. */
AQLET_API const aqlet_error* aqlet_error_other(const aqlet_error* error, size_t index);

/* ---- Launches and arguments ---- */

enum { AQLET_SCOPE_AUTOMATIC, AQLET_SCOPE_NONE, AQLET_SCOPE_AGENT, AQLET_SCOPE_SYSTEM };
enum {
  /* lds_bytes was given and is 0. Without this, 0 means "not given". */
  AQLET_LAUNCH_ZERO_LDS = 1,
  AQLET_LAUNCH_NO_BARRIER = 2
};

/* Give either groups or items. Set all three axes of whatever you give: an axis of 0 is refused, not taken as 1. */
typedef struct aqlet_launch {
  size_t struct_size;
  uint64_t groups[3], items[3], block[3];
  uint64_t global_offset[3];
  uint64_t lds_bytes;
  /* Of the elements of dynamic LDS; 0 for none. */
  uint32_t lds_align;
  uint32_t stack;
  /* 0 means 3. */
  uint32_t dimensions;
  uint32_t flags;
  uint32_t acquire, release;
  /* In a recording: the names of the parameters that stand in for these fields, or NULL. */
  const char *groups_parameter, *items_parameter, *lds_parameter;
} aqlet_launch;

enum {
  /* `value` points to `size` bytes. Stating a type has it checked and converted, where the kernel's is known. */
  AQLET_ARG_BYTES,
  AQLET_ARG_POINTER,
  AQLET_ARG_BOOL,
  AQLET_ARG_INTEGER,
  AQLET_ARG_F16,
  AQLET_ARG_BF16,
  AQLET_ARG_F32,
  AQLET_ARG_F64,
  /* An OpenCL __local block of `size` bytes. */
  AQLET_ARG_LOCAL,
  AQLET_ARG_F8E4M3 = 16,
  AQLET_ARG_F8E5M2,
  AQLET_ARG_F8E4M3FNUZ,
  AQLET_ARG_F8E5M2FNUZ,
  /* `value` is an aqlet_buffer*. */
  AQLET_ARG_BUFFER = 32,
  /* The only element: `value` points to `size` bytes that hold every argument at the kernel's own offsets. */
  AQLET_ARG_PACKED,
  /* In a recording: `value` is the name of a parameter, or one from aqlet_recorder_define. */
  AQLET_ARG_PARAMETER,
  /* As a parameter's value: `value` points to uint64_t[3]. */
  AQLET_ARG_GRID,
  /* As a parameter's value: `size` bytes of dynamic LDS. */
  AQLET_ARG_LDS
};

/* Add these to a type. An integer whose top bit is set can be converted only if it has one of the first two. */
#define AQLET_ARG_SIGNED 0x100U
#define AQLET_ARG_UNSIGNED 0x200U
/* In a recording: all that the launch does through this buffer, pointer or offset. Writing includes reading. */
#define AQLET_ARG_READS 0x400U
#define AQLET_ARG_WRITES 0x800U
/* With one of those two: memory that the kernel reaches through no argument. It is not passed. */
#define AQLET_ARG_ALSO 0x1000U
/* Add this to a buffer or a pointer, as in AQLET_ARG_BUFFER | AQLET_ARG_OF(AQLET_ELEMENT_F32). */
#define AQLET_ARG_OF(element) ((uint32_t)(element) << 16)

typedef struct aqlet_arg {
  uint32_t type;
  size_t size;
  const void* value;
} aqlet_arg;

/* ---- Files and plans, which need no device ---- */

AQLET_API aqlet_status aqlet_file_open(const char* path, aqlet_file** file);
/* The first copies the bytes. With the second, they must outlive everything that comes from the file. */
AQLET_API aqlet_status aqlet_file_from_memory(const void* bytes, size_t size, aqlet_file** file);
AQLET_API aqlet_status aqlet_file_borrow(const void* bytes, size_t size, aqlet_file** file);
AQLET_API void aqlet_file_release(aqlet_file* file);

typedef struct aqlet_code_object_properties {
  size_t struct_size;
  const char* target;
  const void* image;
  size_t image_size, bundle, kernel_count;
  uint64_t version;
} aqlet_code_object_properties;

AQLET_API size_t aqlet_file_code_object_count(const aqlet_file* file);
AQLET_API aqlet_status aqlet_file_code_object(const aqlet_file* file, size_t index,
                                              aqlet_code_object_properties* properties);
/* A file of just that code object, to choose among bundles that repeat a name. */
AQLET_API aqlet_status aqlet_file_select(const aqlet_file* file, size_t code_object, aqlet_file** selected);
AQLET_API aqlet_status aqlet_file_kernel_at(const aqlet_file* file, size_t code_object, size_t index,
                                            const aqlet_kernel_info** info);
AQLET_API aqlet_status aqlet_file_find_kernel(const aqlet_file* file, const char* name, const char* target,
                                              const aqlet_kernel_info** info);

/* Names from a file have a length, and no NUL. */
typedef struct aqlet_kernel_properties {
  size_t struct_size;
  const char* name;
  size_t name_length, arg_count, lds_variable_count;
  uint32_t kernarg_size, kernarg_align;
  uint32_t static_lds, required_lds, private_size, dynamic_stack;
  uint32_t wave_size, vgprs, sgprs;
  uint32_t max_block_size, required_block[3], uniform_groups;
  /* From the plugin's layout note, if there is one. */
  uint32_t has_lds_layout, dynamic_lds_align;
  /* The kernel is Triton's and came without its JSON, so a launch must give a size of LDS. */
  uint64_t lacks_side_files;
  uint32_t vgpr_count, agpr_count, vgpr_spills, sgpr_spills;
} aqlet_kernel_properties;

enum {
  AQLET_ELEMENT_UNKNOWN,
  AQLET_ELEMENT_BOOL,
  AQLET_ELEMENT_I8,
  AQLET_ELEMENT_I16,
  AQLET_ELEMENT_I32,
  AQLET_ELEMENT_I64,
  AQLET_ELEMENT_F16,
  AQLET_ELEMENT_BF16,
  AQLET_ELEMENT_F32,
  AQLET_ELEMENT_F64,
  AQLET_ELEMENT_POINTER
};

typedef struct aqlet_arg_properties {
  size_t struct_size;
  /* As in "global_buffer"; this one has a NUL. */
  const char* kind;
  const char *name, *type_name;
  size_t name_length, type_name_length;
  uint32_t hidden, type, offset, size, pointee_align, divisibility;
  /* The compiler was promised a buffer of less than 2 GiB. */
  uint64_t small_buffer;
  /* What the plugin knew of the argument. Without that, `element` is AQLET_ELEMENT_UNKNOWN and the last three are 1. */
  uint32_t has_facts, element, element_inferred, may_read, may_write, may_escape;
  uint64_t points_to_const;
} aqlet_arg_properties;

typedef struct aqlet_lds_variable {
  size_t struct_size;
  const char* name;
  uint64_t offset, size, align;
} aqlet_lds_variable;

AQLET_API aqlet_status aqlet_kernel_info_properties(const aqlet_kernel_info* info, aqlet_kernel_properties* properties);
AQLET_API aqlet_status aqlet_kernel_info_arg(const aqlet_kernel_info* info, size_t index,
                                             aqlet_arg_properties* properties);
AQLET_API aqlet_status aqlet_kernel_info_lds_variable(const aqlet_kernel_info* info, size_t index,
                                                      aqlet_lds_variable* variable);

/* The parameters as the source declared them: one for each argument that is not hidden. All text ends in a NUL. */
typedef struct aqlet_declarations aqlet_declarations;

enum { AQLET_FORM_UNKNOWN, AQLET_FORM_SCALAR, AQLET_FORM_VECTOR, AQLET_FORM_STRUCTURE, AQLET_FORM_POINTER };
enum {
  AQLET_SOURCE_NONE,
  AQLET_SOURCE_DWARF,
  AQLET_SOURCE_METADATA,
  AQLET_SOURCE_MANGLED_NAME,
  AQLET_SOURCE_NOTE,
  AQLET_SOURCE_INFERRED,
  AQLET_SOURCE_SIDE_FILES
};

typedef struct aqlet_declared_arg {
  size_t struct_size;
  const char *name, *text, *resolved;
  size_t field_count;
  uint32_t source, form, element, is_unsigned, sign_is_known, lanes;
} aqlet_declared_arg;

typedef struct aqlet_declared_field {
  size_t struct_size;
  const char *name, *type;
  uint64_t offset, size;
  uint32_t first_bit, bits;
} aqlet_declared_field;

AQLET_API aqlet_status aqlet_kernel_info_declarations(const aqlet_kernel_info* info, aqlet_declarations** declarations);
AQLET_API void aqlet_declarations_release(aqlet_declarations* declarations);
AQLET_API size_t aqlet_declarations_count(const aqlet_declarations* declarations);
AQLET_API aqlet_status aqlet_declarations_arg(const aqlet_declarations* declarations, size_t index,
                                              aqlet_declared_arg* arg);
AQLET_API aqlet_status aqlet_declarations_field(const aqlet_declarations* declarations, size_t arg, size_t index,
                                                aqlet_declared_field* field);

typedef struct aqlet_plan {
  size_t struct_size;
  uint32_t static_lds, dynamic_base, dynamic_lds, total_lds, lds_limit;
  uint32_t items[3], block[3], private_size;
} aqlet_plan;

/* `kernarg` is NULL, or has room for the kernel's kernarg_size. */
AQLET_API aqlet_status aqlet_plan_launch(const aqlet_kernel_info* info, const char* target, const aqlet_launch* launch,
                                         const aqlet_arg* args, size_t arg_count, aqlet_plan* plan, void* kernarg,
                                         size_t kernarg_capacity);

typedef struct aqlet_occupancy {
  size_t struct_size;
  uint32_t groups_per_unit, waves_per_simd;
  /* "waves", "vgprs", "sgprs", "lds" or "barriers". */
  const char* limited_by;
} aqlet_occupancy;

AQLET_API aqlet_status aqlet_get_occupancy(const aqlet_kernel_info* info, const char* target, uint64_t block_size,
                                           uint64_t dynamic_lds, aqlet_occupancy* occupancy);
AQLET_API aqlet_status aqlet_max_dynamic_lds(const aqlet_kernel_info* info, const char* target,
                                             uint32_t groups_per_unit, uint32_t* bytes);
AQLET_API aqlet_status aqlet_suggest_block_size(const aqlet_kernel_info* info, const char* target,
                                                uint64_t lds_per_group, uint64_t lds_per_item, uint32_t* block_size);

/* ---- Devices ---- */

/* The default is all. */
enum { AQLET_CHECKS_DEFAULT, AQLET_CHECKS_NONE, AQLET_CHECKS_ALL, AQLET_CHECKS_BOUNDS };
enum { AQLET_DEVICE_LEAVE_MEMORY_FAULTS = 1 };

typedef struct aqlet_device_options {
  size_t struct_size;
  uint32_t checks, threads;
  /* 0 means no deadline, and the usual ten seconds. */
  int64_t kernel_deadline, drain_timeout;
  uint64_t flags;
  /* As in "bounds,lds-race". Unless it is NULL, it takes the place of `checks`. */
  const char* check_list;
} aqlet_device_options;

typedef struct aqlet_device_properties {
  size_t struct_size;
  const char *name, *product, *target, *pci_address, *runtime_path, *runtime_version;
  uint64_t memory_bytes;
  uint32_t simulated, compute_units, max_lds, code_object_version;
  uint64_t host_atomics;
} aqlet_device_properties;

/* The GPUs that the job was given: "gpu:0" and on. */
AQLET_API aqlet_status aqlet_gpu_count(size_t* count);
/* `name` and `options` may be NULL. */
AQLET_API aqlet_status aqlet_device_open(const char* name, const aqlet_device_options* options, aqlet_device** device);
AQLET_API void aqlet_device_release(aqlet_device* device);
AQLET_API aqlet_status aqlet_device_get_properties(const aqlet_device* device, aqlet_device_properties* properties);
AQLET_API aqlet_status aqlet_device_synchronize(const aqlet_device* device, int64_t timeout);
AQLET_API aqlet_status aqlet_device_can_access(const aqlet_device* device, const aqlet_device* owner, int* can);

/* Gets the text of one device printf, on a thread of aqlet's. With NULL, it goes to the standard streams. */
typedef void (*aqlet_output_sink)(void* context, int is_error_stream, const char* text, size_t length);
AQLET_API aqlet_status aqlet_device_set_output(const aqlet_device* device, aqlet_output_sink sink, void* context);

/* ---- Memory ---- */

/* The first two give zeros. */
AQLET_API aqlet_status aqlet_buffer_allocate(const aqlet_device* device, size_t size, aqlet_buffer** buffer);
AQLET_API aqlet_status aqlet_buffer_allocate_host(const aqlet_device* device, size_t size, aqlet_buffer** buffer);
AQLET_API aqlet_status aqlet_buffer_uninitialised(const aqlet_device* device, size_t size, aqlet_buffer** buffer);
/* Somebody else's memory, used in place. Unless `release` is NULL, it is called once, on any thread, when the memory is
 * no longer in use or has been refused. */
AQLET_API aqlet_status aqlet_buffer_borrow(const aqlet_device* device, void* address, size_t size,
                                           void (*release)(void* context), void* context, aqlet_buffer** buffer);
AQLET_API aqlet_status aqlet_buffer_slice(const aqlet_buffer* buffer, size_t offset, size_t size, aqlet_buffer** slice);
AQLET_API void aqlet_buffer_release(aqlet_buffer* buffer);
AQLET_API void* aqlet_buffer_data(const aqlet_buffer* buffer);
AQLET_API size_t aqlet_buffer_size(const aqlet_buffer* buffer);
/* These four first wait for the GPU's queues. */
AQLET_API aqlet_status aqlet_buffer_write(const aqlet_buffer* buffer, size_t offset, const void* source, size_t size);
AQLET_API aqlet_status aqlet_buffer_read(const aqlet_buffer* buffer, size_t offset, void* destination, size_t size);
AQLET_API aqlet_status aqlet_buffer_fill(const aqlet_buffer* buffer, const void* pattern, size_t pattern_size);
AQLET_API aqlet_status aqlet_buffer_copy(const aqlet_buffer* destination, const aqlet_buffer* source);
AQLET_API aqlet_status aqlet_buffer_share(const aqlet_buffer* buffer, const aqlet_device* peer);

/* ---- Modules and kernels ---- */

AQLET_API aqlet_status aqlet_module_load(const aqlet_device* device, const aqlet_file* file, aqlet_module** module);
AQLET_API aqlet_status aqlet_module_load_path(const aqlet_device* device, const char* path, aqlet_module** module);
AQLET_API void aqlet_module_release(aqlet_module* module);
AQLET_API aqlet_status aqlet_module_kernel(const aqlet_module* module, const char* name, aqlet_kernel** kernel);
AQLET_API aqlet_status aqlet_module_global(const aqlet_module* module, const char* name, aqlet_buffer** buffer);

AQLET_API void aqlet_kernel_release(aqlet_kernel* kernel);
AQLET_API const aqlet_kernel_info* aqlet_kernel_get_info(const aqlet_kernel* kernel);
/* The same kernel, whose launches are checked against these types and sizes, and converted to them. The values are not
 * read. A size of 0 stands for any type, except that a buffer is a pointer. */
AQLET_API aqlet_status aqlet_kernel_with_types(const aqlet_kernel* kernel, const aqlet_arg* types, size_t count,
                                               aqlet_kernel** typed);
/* The variable in this kernel's own code object, where a library has a copy of it for each translation unit. */
AQLET_API aqlet_status aqlet_kernel_global(const aqlet_kernel* kernel, const char* name, aqlet_buffer** buffer);
/* What a launch would return, without launching. The second leaves the arguments out of it. */
AQLET_API aqlet_status aqlet_kernel_check(const aqlet_kernel* kernel, const aqlet_launch* launch, const aqlet_arg* args,
                                          size_t arg_count);
AQLET_API aqlet_status aqlet_kernel_check_shape(const aqlet_kernel* kernel, const aqlet_launch* launch);

/* ---- Queues and events ---- */

/* With neither, kernargs are where HIP would put them. */
enum { AQLET_QUEUE_DEVICE_KERNARGS = 1, AQLET_QUEUE_HOST_KERNARGS = 2 };

typedef struct aqlet_queue_options {
  size_t struct_size;
  uint32_t slots, kernarg_bytes;
  /* 0 means no limit. */
  int64_t timeout;
  uint64_t flags;
} aqlet_queue_options;

/* `options` may be NULL. */
AQLET_API aqlet_status aqlet_queue_create(const aqlet_device* device, const aqlet_queue_options* options,
                                          aqlet_queue** queue);
AQLET_API void aqlet_queue_release(aqlet_queue* queue);
AQLET_API aqlet_status aqlet_queue_launch(const aqlet_queue* queue, const aqlet_kernel* kernel,
                                          const aqlet_launch* launch, const aqlet_arg* args, size_t arg_count);
/* Sets `submitted` to 0 instead of waiting for room. */
AQLET_API aqlet_status aqlet_queue_try_launch(const aqlet_queue* queue, const aqlet_kernel* kernel,
                                              const aqlet_launch* launch, const aqlet_arg* args, size_t arg_count,
                                              int* submitted);
AQLET_API aqlet_status aqlet_queue_copy(const aqlet_queue* queue, const aqlet_buffer* destination,
                                        const aqlet_buffer* source);
AQLET_API aqlet_status aqlet_queue_wait(const aqlet_queue* queue, int64_t timeout);
/* Sets `finished` to 0 when the time is up, which is no error and gives up no work. */
AQLET_API aqlet_status aqlet_queue_wait_for(const aqlet_queue* queue, int64_t nanoseconds, int* finished);
AQLET_API aqlet_status aqlet_queue_idle(const aqlet_queue* queue, int* idle);
AQLET_API aqlet_status aqlet_queue_progress(const aqlet_queue* queue, uint64_t* groups_done, uint64_t* groups_total);
AQLET_API aqlet_status aqlet_queue_abort(const aqlet_queue* queue);

/* A batch rings the doorbell once. aqlet_batch_submit also releases it, whatever it returns. */
AQLET_API aqlet_status aqlet_queue_batch(const aqlet_queue* queue, aqlet_batch** batch);
AQLET_API aqlet_status aqlet_batch_launch(aqlet_batch* batch, const aqlet_kernel* kernel, const aqlet_launch* launch,
                                          const aqlet_arg* args, size_t arg_count);
AQLET_API aqlet_status aqlet_batch_submit(aqlet_batch* batch);

AQLET_API aqlet_status aqlet_queue_mark(const aqlet_queue* queue, aqlet_event** event);
AQLET_API aqlet_status aqlet_queue_after(const aqlet_queue* queue, const aqlet_event* event);
AQLET_API void aqlet_event_release(aqlet_event* event);
AQLET_API aqlet_status aqlet_event_ready(const aqlet_event* event, int* ready);
AQLET_API aqlet_status aqlet_event_wait(const aqlet_event* event, int64_t timeout);
AQLET_API aqlet_status aqlet_event_wait_for(const aqlet_event* event, int64_t nanoseconds, int* finished);
AQLET_API aqlet_status aqlet_event_since(const aqlet_event* event, const aqlet_event* start, int64_t* nanoseconds);

/* ---- Recordings ---- */

/* With a NULL name, `index` is the parameter's place in the order of declaration, which spares a look-up. */
typedef struct aqlet_setting {
  const char* name;
  size_t index;
  aqlet_arg value;
} aqlet_setting;

enum {
  /* Two operands, each an integer or a name. */
  AQLET_DEFINE_ADD,
  AQLET_DEFINE_SUBTRACT,
  AQLET_DEFINE_MULTIPLY,
  AQLET_DEFINE_DIVIDE,
  AQLET_DEFINE_REMAINDER,
  AQLET_DEFINE_CEIL_DIVIDE,
  AQLET_DEFINE_MIN,
  AQLET_DEFINE_MAX,
  /* For groups_parameter or items_parameter: one to three such operands. */
  AQLET_DEFINE_GRID = 32,
  /* A buffer or a pointer, the size of its elements as an integer, and an offset in them as an integer or a name. A
   * further integer says how many elements from there on are meant. */
  AQLET_DEFINE_OFFSET
};
/* The size of a copy or a fill that its buffer, or the count of its offset, decides. */
#define AQLET_WHOLE_SIZE UINT64_MAX

AQLET_API aqlet_status aqlet_recorder_create(const aqlet_device* device, aqlet_recorder** recorder);
AQLET_API void aqlet_recorder_release(aqlet_recorder* recorder);
AQLET_API aqlet_status aqlet_recorder_parameter(aqlet_recorder* recorder, const char* name, const aqlet_arg* initial);
/* Names something that each submit works out from the parameters. The name can stand wherever a parameter's can, and
 * cannot be set. */
AQLET_API aqlet_status aqlet_recorder_define(aqlet_recorder* recorder, const char* name, uint32_t operation,
                                             const aqlet_arg* operands, size_t operand_count);
AQLET_API aqlet_status aqlet_recorder_keep(aqlet_recorder* recorder, const aqlet_buffer* buffer);
AQLET_API aqlet_status aqlet_recorder_launch(aqlet_recorder* recorder, const aqlet_kernel* kernel,
                                             const aqlet_launch* launch, const aqlet_arg* args, size_t arg_count);
AQLET_API aqlet_status aqlet_recorder_copy(aqlet_recorder* recorder, const aqlet_arg* destination,
                                           const aqlet_arg* source, uint64_t size);
AQLET_API aqlet_status aqlet_recorder_fill(aqlet_recorder* recorder, const aqlet_arg* destination, const void* pattern,
                                           size_t pattern_size, uint64_t size);
AQLET_API aqlet_status aqlet_recorder_append(aqlet_recorder* recorder, const aqlet_recording* recording);
AQLET_API aqlet_status aqlet_recorder_finish(aqlet_recorder* recorder, aqlet_recording** recording);
AQLET_API void aqlet_recording_release(aqlet_recording* recording);
AQLET_API size_t aqlet_recording_size(const aqlet_recording* recording);

AQLET_API aqlet_status aqlet_queue_submit(const aqlet_queue* queue, const aqlet_recording* recording,
                                          const aqlet_setting* settings, size_t setting_count);
AQLET_API aqlet_status aqlet_queue_try_submit(const aqlet_queue* queue, const aqlet_recording* recording,
                                              const aqlet_setting* settings, size_t setting_count, int* submitted);

/* ---- HIP ---- */

enum {
  AQLET_HIP_BRIDGE_SIGNALS,
  AQLET_HIP_BRIDGE_CALLBACKS,
  /* Add these to either bridge. They set `recover` and clear `guard_batches` in hip::StreamOptions. */
  AQLET_HIP_RECOVER = 0x100,
  AQLET_HIP_UNGUARDED_BATCHES = 0x200
};

AQLET_API aqlet_status aqlet_hip_device(int ordinal, aqlet_device** device);
AQLET_API aqlet_status aqlet_hip_device_of(struct ihipStream_t* stream, aqlet_device** device);
AQLET_API aqlet_status aqlet_hip_kernel(const aqlet_device* device, const void* function, aqlet_kernel** kernel);
AQLET_API aqlet_status aqlet_hip_record(const aqlet_device* device, struct ihipGraph* graph,
                                        aqlet_recording** recording);

/* `options`, for the queue behind batches and recordings, may be NULL. */
AQLET_API aqlet_status aqlet_hip_stream_wrap(struct ihipStream_t* hip_stream, uint32_t bridge,
                                             const aqlet_queue_options* options, aqlet_hip_stream** stream);
AQLET_API void aqlet_hip_stream_release(aqlet_hip_stream* stream);
AQLET_API aqlet_status aqlet_hip_stream_bridge(const aqlet_hip_stream* stream, uint32_t* bridge);
AQLET_API aqlet_status aqlet_hip_stream_launch(const aqlet_hip_stream* stream, const aqlet_kernel* kernel,
                                               const aqlet_launch* launch, const aqlet_arg* args, size_t arg_count);
AQLET_API aqlet_status aqlet_hip_stream_submit(const aqlet_hip_stream* stream, const aqlet_recording* recording,
                                               const aqlet_setting* settings, size_t setting_count);
AQLET_API aqlet_status aqlet_hip_stream_batch(const aqlet_hip_stream* stream, aqlet_batch** batch);
AQLET_API aqlet_status aqlet_hip_stream_wait(const aqlet_hip_stream* stream);

#ifdef __cplusplus
}
#endif

#endif
