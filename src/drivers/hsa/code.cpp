// Loading through ROCr: one executable for each code object.
#include "drivers/hsa/driver.hpp"
#include "support/error.hpp"

namespace aqlet::hsa {
namespace {

class Executable : public runtime::LoadedCode {
 public:
  explicit Executable(CodeObject code) : code_(std::move(code)) {}
  ~Executable() override {
    // A freeze may have been left behind in it.
    if (is_lost()) {
      runtime::keep_for_ever(new (std::nothrow) CodeObject(code_));
      return;
    }
    if (executable_.handle) api.hsa_executable_destroy(executable_);
    if (reader_.handle) api.hsa_code_object_reader_destroy(reader_);
  }

  // Not in the constructor, so that the destructor frees whatever a failure leaves.
  void load(const Driver& driver) {
    const std::span<const std::byte> image = code_.image();
    AQLET_HSA(hsa_code_object_reader_create_from_memory, image.data(), image.size(), &reader_);
    AQLET_HSA(hsa_executable_create_alt, HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr,
              &executable_);
    hsa_loaded_code_object_t loaded{};
    explain(api.hsa_executable_load_agent_code_object(executable_, driver.agent().gpu, reader_, nullptr, &loaded),
            driver);
    const auto lock = driver.lock_before_first_queue();
    // Freezing copies the code to the GPU.
    check(unless_lost([executable = executable_] { return api.hsa_executable_freeze(executable, nullptr); }),
          "hsa_executable_freeze");
    check(driver.system().loader.hsa_ven_amd_loader_loaded_code_object_get_info(
              loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA, &bias_),
          "hsa_ven_amd_loader_loaded_code_object_get_info");
  }

  uint64_t load_bias() const override { return bias_; }

 private:
  void explain(hsa_status_t status, const Driver& driver) const {
    if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_ERROR_OUT_OF_RESOURCES)
      return check(status, "hsa_executable_load_agent_code_object");
    const bool is_generic = code_.target().processor != driver.info().target.processor;
    throw make_error(
        is_generic ? Errc::unsupported : Errc::bad_file,
        "{runtime} refused the code object for {target} with {cause}; {remedy}",
        {{"runtime", driver.info().runtime_version},
         {"target", code_.target().id()},
         {"cause", describe(status)},
         {"remedy", is_generic ? "generic targets need a newer ROCm, so build for " + driver.info().target.processor
                               : "check that it is fully linked"}});
  }

  // ROCr and debuggers keep pointers into the image.
  const CodeObject code_;
  hsa_code_object_reader_t reader_{};
  hsa_executable_t executable_{};
  uint64_t bias_ = 0;
};

}  // namespace

std::unique_ptr<runtime::LoadedCode> Driver::load(const CodeObject& code) {
  refuse_if_lost();
  require_one_rocr();
  auto executable = std::make_unique<Executable>(code);
  executable->load(*this);
  return executable;
}

}  // namespace aqlet::hsa
