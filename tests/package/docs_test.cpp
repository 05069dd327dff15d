// The manual's snippets compile and run. A block is taken by its fence: cpp, c, hip, sh or cmake. Those of one page and
// language follow on from each other.
#include <fmt/format.h>

#include <regex>

#include "harness/errors.hpp"
#include "harness/rocm.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::vector<Path> pages() {
  std::vector<Path> found = {source_dir() / "README.md"};
  for (const auto& entry : fs::directory_iterator(source_dir() / "docs"))
    if (entry.path().extension() == ".md") found.push_back(entry.path());
  return found;
}

std::string snippets(const Path& page, const std::string& language) {
  std::istringstream in(read_file(page));
  std::string text;
  bool is_inside = false;
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with("```"))
      is_inside = line == "```" + language;
    else if (is_inside)
      text += line + "\n";
  }
  return text;
}

// Includes and kernels go before main(), and every other line into it.
std::string as_program(const std::string& lines, const Words& headers) {
  std::string top, body;
  for (const std::string& header : headers) top += "#include <" + header + ">\n";
  std::istringstream in(lines);
  for (std::string line; std::getline(in, line);)
    (line.starts_with("#include") || line.starts_with("__global__") ? top : body) += line + "\n";
  return top + "int main(void) {\n" + body + "}\n";
}

class Manual : public testing::Test {
 protected:
  Manual() { fs::copy(source_dir() / "examples/kernels/reduce.hip", dir_.path()); }

  std::string output_in_folder(const Words& command) const {
    return output_of(Words{"env", "--chdir", dir_.path()} + command, {{"AQLET_DEVICE", "sim:gfx942"}});
  }
  void compile_and_run(const Words& compiler, const std::string& program) const {
    const std::string lib = build_dir() / "lib";
    write_file(dir_ / "source", program);
    fs::copy(compile(source_dir() / "examples/kernels/reduce.hip", {.target = "gfx942"}), dir_ / "reduce.hsaco",
             fs::copy_options::overwrite_existing);
    output_in_folder(compiler + Words{"source", "-Wall", "-Wextra", "-Werror", "-I", source_dir() / "include", "-L",
                                      lib, "-Wl,-rpath," + lib, "-laqlet", "-o", "program"});
    output_in_folder({"./program"});
  }

  const TempDir dir_;
};

TEST_F(Manual, TheCAndCppSnippetsRun) {
  int count = 0;
  for (const Path& page : pages()) {
    SCOPED_TRACE(page.string());
    // A page with a CMake snippet is built by that.
    if (const std::string text = snippets(page, "cpp"); !text.empty() && snippets(page, "cmake").empty()) {
      compile_and_run({"g++", "-std=c++20", "-xc++"}, as_program(text, {"aqlet/aqlet.hpp", "cassert", "iostream"}));
      ++count;
    }
    if (const std::string text = snippets(page, "c"); !text.empty()) {
      compile_and_run({"cc", "-std=c99", "-xc"}, as_program(text, {"aqlet.h", "assert.h", "stdio.h"}));
      ++count;
    }
  }
  EXPECT_GE(count, 4);
}

TEST_F(Manual, TheCmakeSnippetEmbedsKernels) {
  const Path page = source_dir() / "docs/plugin.md";
  output_of({"cmake", "--install", build_dir(), "--prefix", dir_ / "prefix"});
  write_file(dir_ / "CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.22)\nproject(app CXX)\nfind_package(aqlet REQUIRED)\n"
             "add_executable(app app.cpp)\n" +
                 snippets(page, "cmake"));
  write_file(dir_ / "app.cpp", as_program(snippets(page, "cpp") + "std::cout << module.kernel(\"reduce\").info().name;",
                                          {"aqlet/aqlet.hpp", "iostream"}));
  output_in_folder({"cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + (dir_ / "prefix").string()});
  output_in_folder({"cmake", "--build", "build"});
  EXPECT_EQ(output_in_folder({"build/app"}), "reduce");
}

TEST_F(Manual, TheHipSnippetsRun) {
  const std::string text = snippets(source_dir() / "docs/hip.md", "hip");
  ASSERT_THAT(text, HasSubstr("stream.submit"));
  const Path source = cached_file(as_program(text, {"hip/hip_runtime.h", "aqlet/hip.hpp", "cassert"}), ".hip");
  for (const Rocm& rocm : rocm_releases()) {
    const Outcome outcome = exec(rocm, {build_hip_program({source}, rocm)});
    EXPECT_EQ(outcome.status, 0) << outcome;
  }
}

TEST_F(Manual, TheCommandsRun) {
  const std::string script = snippets(source_dir() / "docs/cli.md", "sh");
  EXPECT_THAT(output_in_folder({"sh", "-ec", "PATH=$0:$PATH\n" + script, build_dir() / "bin"}), HasSubstr(" 0 failed"));
  EXPECT_TRUE(fs::exists(dir_ / "sums.npy"));
}

TEST(Pages, EveryErrorCodeIsListedWithItsNumber) {
  const std::string page = read_file(source_dir() / "docs/errors.md");
  int count = 0;
  for (int number = 1; number < 128; ++number) {
    const std::string_view name = to_string(static_cast<Errc>(number));
    if (name == "unknown") continue;
    EXPECT_THAT(page, HasSubstr(fmt::format("| `{}` | {} |", name, number)));
    ++count;
  }
  EXPECT_GE(count, 34);
}

TEST(Pages, EveryLinkLeadsToAPageAndAHeading) {
  const std::regex link(R"(\]\(([^)# ]*)#?([^) ]*)\))");
  for (const Path& page : pages()) {
    const std::string text = std::regex_replace(read_file(page), std::regex("`[^`\n]+`"), "code");
    for (std::sregex_iterator match(text.begin(), text.end(), link), end; match != end; ++match) {
      SCOPED_TRACE(page.string() + ": " + match->str());
      const Path target = match->length(1) ? page.parent_path() / match->str(1) : page;
      ASSERT_TRUE(fs::exists(target));
      if (match->length(2) == 0) continue;
      const std::regex heading("# " + std::regex_replace(match->str(2), std::regex("-"), "[- ]") + "\n",
                               std::regex::icase);
      EXPECT_TRUE(std::regex_search(read_file(target), heading));
    }
  }
}

}  // namespace
}  // namespace aqlet::test
