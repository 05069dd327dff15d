#include "conform/trial.hpp"

#include "testing/testing.hpp"

namespace aqlet::conform {
namespace {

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

}  // namespace

Trial::Trial(Bench& bench, const Case& current, uint64_t seed)
    : bench_(bench),
      variant_(current.variant),
      module_(find_module(current.unit, current.variant)),
      code_(module_.file().code_objects(device().info().target).front()),
      random_(generator(seed, current.name)) {}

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

Queue Trial::make_queue(QueueOptions options) const {
  if (via_hip()) throw Skip{"HIP does not let its callers write packets"};
  return device().queue(options);
}

void Trial::launch(const std::string& name, const Launch& launch, const std::vector<Arg>& args) {
  if (!via_hip()) {
    if (!queue_) queue_ = make_queue();
    return queue_->launch(kernel(name), launch, args);
  }
  try {
    testing::launch_unchecked_on_hip(device(), kernel(name), launch, args);
  } catch (const Error& error) {
    if (error.code() != Errc::unsupported) throw;
    throw Skip{fmt::format("not through {}: {}", error.text("runtime"), error.text("reason"))};
  }
}

Words Trial::observe(const std::string& name, const Launch& config, size_t words, std::vector<Arg> args) {
  const Buffer<uint32_t> out = device().zeros<uint32_t>(words);
  args.insert(args.begin(), out);
  launch(name, config, args);
  return out.download();
}

void Trial::expect_refusal(const std::string& name, const Launch& config, std::vector<Arg> args,
                           std::string_view what) {
  // The trial keeps it: freeing it would wait for a launch that should never have been accepted.
  args.insert(args.begin(), kept_.emplace_back(device().zeros<uint32_t>(64)));
  // HIP aborts the process when the device objects, which can come before the failure is told.
  const Failure accepted{std::string(what), "refused", via_hip() ? "accepted by HIP" : "accepted"};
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

void expect_equal(std::string_view what, uint64_t expected, uint64_t actual) {
  expect_that(expected == actual, what, std::to_string(expected), actual);
}

void expect_that(bool holds, std::string_view what, const std::string& expected, uint64_t actual) {
  if (!holds) throw Failure{std::string(what), expected, std::to_string(actual)};
}

}  // namespace aqlet::conform
