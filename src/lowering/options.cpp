#include "lowering/options.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Function.h>

#include <cstdlib>

namespace aqlet::lowering {

using namespace llvm;

namespace {

constexpr uint32_t kDefaultRedZone = 64, kLargestRedZone = 65536;

bool apply_option(StringRef word, Options& options) {
  if (word == "no-overlay")
    options.overlay = false;
  else if (word == "lower-noalias")
    options.lower_noalias = true;
  else if (word == "assume-closed")
    options.assume_closed = true;
  else if (word == "red-zones")
    options.red_zone = kDefaultRedZone;
  else
    return word.consume_front("red-zones=") && !word.getAsInteger(0, options.red_zone) && options.red_zone > 0 &&
           options.red_zone <= kLargestRedZone;
  return true;
}

}  // namespace

std::optional<Options> read_options(const Function& kernel, StringRef parameters) {
  const std::pair<StringRef, StringRef> sources[] = {
      {"the pass's parameters", parameters},
      {"the attribute \"aqlet-lower\"", kernel.getFnAttribute("aqlet-lower").getValueAsString()},
      {"AQLET_LOWER", std::getenv("AQLET_LOWER")}};
  Options options;
  for (const auto& [origin, text] : sources) {
    SmallVector<StringRef> words;
    SplitString(text, words, ",; ");
    for (const StringRef word : words) {
      if (apply_option(word, options)) continue;
      report_error(kernel.getContext(), "'" + word + "' in " + origin +
                                            " is not an option; the options are no-overlay, " +
                                            "red-zones, red-zones=BYTES (1 to " + Twine(kLargestRedZone) +
                                            "), lower-noalias and assume-closed");
      return std::nullopt;
    }
  }
  if (options.red_zone > 0) options.overlay = false;
  return options;
}

}  // namespace aqlet::lowering
