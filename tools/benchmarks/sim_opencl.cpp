#include "sim_opencl.hpp"

#include <cmath>
#include <random>
#include <stdexcept>

namespace aqlet::bench {
namespace {

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

// For the calls that return a handle, and take a place for their status last.
template <class Call, class... Args>
auto create(Call call, Args... args) {
  cl_int status = CL_SUCCESS;
  const auto handle = call(args..., &status);
  check(status);
  return handle;
}

cl_device_id find_device(std::string_view platform_name) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  check(clGetPlatformIDs(std::size(platforms), platforms, &count));
  for (cl_uint i = 0; i < count && i < std::size(platforms); ++i) {
    char name[256];
    check(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, nullptr));
    if (name != platform_name) continue;
    cl_device_id device = nullptr;
    check(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    return device;
  }
  throw std::runtime_error("no OpenCL platform is called " + std::string(platform_name));
}

}  // namespace

Matrices::Matrices(uint32_t side) : n(side), a(size_t{n} * n), b(a.size()), product(a.size()) {
  std::minstd_rand random(n);
  std::uniform_real_distribution<float> values(-1, 1);
  for (size_t i = 0; i < a.size(); ++i) {
    a[i] = values(random);
    b[i] = values(random);
  }
  for (size_t row = 0; row < n; ++row)
    for (size_t k = 0; k < n; ++k)
      for (size_t column = 0; column < n; ++column)
        product[row * n + column] = std::fma(a[row * n + k], b[k * n + column], product[row * n + column]);
}

OpenClMultiply::OpenClMultiply(std::string_view platform_name, const std::string& source, const Matrices& matrices)
    : n_(matrices.n) {
  cl_device_id device = find_device(platform_name);
  check(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof threads_, &threads_, nullptr));
  cl_context context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  queue_ = create(clCreateCommandQueue, context, device, 0);
  const char* text = source.c_str();
  cl_program program = create(clCreateProgramWithSource, context, 1, &text, nullptr);
  check(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  kernel_ = create(clCreateKernel, program, "mm");

  cl_uint index = 0;
  for (std::vector<float> values : {matrices.a, matrices.b, std::vector<float>(n_ * n_)}) {
    result_ = create(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data());
    check(clSetKernelArg(kernel_, index++, sizeof(cl_mem), static_cast<const void*>(&result_)));
  }
  check(clSetKernelArg(kernel_, index, sizeof matrices.n, &matrices.n));
}

void OpenClMultiply::run() const {
  const size_t items[] = {n_, n_}, block[] = {kTile, kTile};
  check(clEnqueueNDRangeKernel(queue_, kernel_, 2, nullptr, items, block, 0, nullptr, nullptr));
  check(clFinish(queue_));
}

std::vector<float> OpenClMultiply::result() const {
  std::vector<float> values(n_ * n_);
  check(clEnqueueReadBuffer(queue_, result_, CL_TRUE, 0, values.size() * sizeof(float), values.data(), 0, nullptr,
                            nullptr));
  return values;
}

}  // namespace aqlet::bench
