#include "cli/exec_findings.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>

#include <fstream>
#include <map>

#include "cli/output_file.hpp"
#include "common/input_file.hpp"
#include "support/error.hpp"
#include "virtual_device/names.hpp"
#include "virtual_device/tally.hpp"

namespace aqlet::cli {
namespace {

namespace fs = std::filesystem;

constexpr Errc kCodes[] = {
#define AQLET_ROW(cxx_name, ...) Errc::cxx_name,
    AQLET_ERROR_CODES(AQLET_ROW)
#undef AQLET_ROW
};

// Anything else, such as a device, might never end.
std::ifstream open_if_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) ? std::ifstream(path, std::ios::binary) : std::ifstream();
}

// Takes the lines that src/kfd/report.cpp writes.
class Merger {
 public:
  Merger(RunFindings& run, size_t rules) : run_(run), is_used_(rules) {}

  // Returns whether the line was a finding. Throws Json::exception for one that was cut short.
  bool add(const Json& line) {
    if (line.contains("target")) {
      run_.targets.insert(line["target"].get<std::string>());
      return false;
    }
    const auto identity = line.at("identity").get<uint64_t>();
    if (line.contains("entry")) add_first(identity, line);
    const auto known = merged_.find(identity);
    if (known == merged_.end()) return false;
    known->second.finding.count += line.at("count").get<uint64_t>();
    return true;
  }

  void finish(const std::vector<Suppression>& suppressions) {
    for (auto& [identity, one] : merged_)
      (one.is_suppressed ? run_.suppressed : run_.findings).push_back(std::move(one.finding));
    for (std::vector<RunFinding>* list : {&run_.findings, &run_.suppressed})
      std::ranges::sort(*list, {}, [](const RunFinding& one) {
        return std::tie(one.entry["file"], one.entry["line"], one.entry["kernel"], one.code, one.text);
      });
    for (size_t place = 0; place < suppressions.size(); ++place)
      if (!is_used_[place] && !suppressions[place].is_built_in()) run_.unused.push_back(suppressions[place]);
  }

 private:
  struct Merged {
    RunFinding finding;
    bool is_suppressed;
  };

  // The first of its kind in one process.
  void add_first(uint64_t identity, const Json& line) {
    const auto rules = line.at("rules").get<std::vector<size_t>>();
    for (const size_t place : rules) is_used_.at(place) = true;
    const RunFinding first{line.at("code").get<Errc>(), line.at("entry"), line.at("text").get<std::string>()};
    RunFinding& finding = merged_.try_emplace(identity, Merged{first, !rules.empty()}).first->second.finding;
    finding.programs.insert(line.at("program").get<std::string>());
    finding.was_shown |= line.at("shown").get<bool>();
  }

  RunFindings& run_;
  std::vector<bool> is_used_;
  std::map<uint64_t, Merged> merged_;
};

}  // namespace

std::vector<Suppression> read_suppressions(const fs::path& path) {
  std::vector<Suppression> suppressions;
  for (const RuleLine& line : read_rules(path, Comments::at_words)) {
    const auto refuse = [&](std::string_view why) {
      return extend(make_error(Errc::bad_file, "{file}, line {line}: '{rule}' ",
                               {{"file", path.native()}, {"line", line.number}, {"rule", line.text}}),
                    why);
    };
    llvm::SmallVector<llvm::StringRef> words;
    llvm::SplitString(line.text, words);
    if (words.size() < 2 || words.size() > 3 || line.text.find('\0') != std::string::npos)
      throw refuse("is not CODE KERNEL [FILE]; write * for any, and leave the spaces out of a kernel's name");
    const virtual_device::Rule rule{words[0].str(), words[1].str(), words.size() > 2 ? words[2].str() : "*"};
    if (std::ranges::none_of(kCodes, [&](Errc code) { return rule.covers(code); }))
      throw refuse("starts with no error code; a finding gives its code in brackets, as in error[lds-race]");
    suppressions.push_back({rule, path, line.number, llvm::join(words, " ")});
  }
  return suppressions;
}

std::vector<Suppression> built_in_suppressions() {
  return {
      // Every work-group of these reads and sets the same flags with plain accesses, and any order gives the same
      // flags.
      {.rule = {"global-race", "rocblas_check_numerics_*", "*"}},
      // rocBLAS's products load whole tiles and drop the rows past the edge, which an update in place is writing.
      {.rule = {"global-race", "Cijk_*", "*"}},
      // llama.cpp stores the partial sums of a whole tile, with the rows past the matrix, and never reads those again.
      {.rule = {"lds-uninitialised", "mul_mat_q<*,true*", "*"}}};
}

void RunFindings::prepare(const fs::path& folder) {
  save_file(folder / virtual_device::kTallyFile, std::string(sizeof(virtual_device::Tally), '\0'));
}

RunFindings RunFindings::collect(const fs::path& folder, const std::vector<Suppression>& suppressions) {
  // First, so that a process that outlives the command cannot make a finding seem lost.
  virtual_device::Tally tally;
  if (!open_if_file(folder / virtual_device::kTallyFile).read(reinterpret_cast<char*>(&tally), sizeof tally))
    throw make_error(Errc::io_error,
                     "the program has removed the record of its findings in {folder}; set TMPDIR to a folder that it "
                     "leaves alone",
                     {{"folder", folder.native()}});

  RunFindings run;
  run.dispatches = tally.dispatches;
  Merger merger(run, suppressions.size());
  uint64_t arrived = 0;
  std::ifstream in = open_if_file(folder / virtual_device::kFindingsFile);
  for (std::string line; std::getline(in, line);) try {
      if (!line.empty()) arrived += merger.add(Json::parse(line));
    } catch (const Json::exception&) {
      // The tally has counted it.
      continue;
    }
  merger.finish(suppressions);
  run.lost = tally.findings - std::min(tally.findings, arrived);
  return run;
}

int RunFindings::exit_status() const {
  int worst = lost != 0 ? 1 : 0;
  for (const RunFinding& finding : findings) worst = std::max(worst, abi::exit_status(finding.code));
  return worst;
}

}  // namespace aqlet::cli
