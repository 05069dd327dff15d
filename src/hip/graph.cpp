// Turns a HIP graph into a recording, whose nodes run one after another in an order that its edges allow.
#include <sys/mman.h>
#include <unistd.h>

#include <fmt/format.h>

#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>

#include "driver.hpp"
#include "kernels.hpp"
#include "support/error.hpp"

namespace aqlet::hip {
namespace {

using Node = void*;

// hipGraphNodeType, from HIP 6 on.
enum NodeType : uint8_t { kKernel, kCopy, kFill, kHost, kChild, kEmpty };
constexpr std::string_view kNodeNames[] = {"kernel",
                                           "memcpy",
                                           "memset",
                                           "host",
                                           "child graph",
                                           "empty",
                                           "event wait",
                                           "event record",
                                           "semaphore signal",
                                           "semaphore wait",
                                           "allocation",
                                           "free",
                                           "memcpy from a symbol",
                                           "memcpy to a symbol",
                                           "memory operation"};

struct Copy {
  void *destination, *source;
  size_t size;
};

std::vector<Node> nodes_in_order(void* graph) {
  size_t count = 0, edges = 0;
  AQLET_HIP(hipGraphGetNodes, graph, nullptr, &count);
  AQLET_HIP(hipGraphGetEdges, graph, nullptr, nullptr, &edges);
  std::vector<Node> nodes(count), from(edges), to(edges), order;
  if (count != 0) AQLET_HIP(hipGraphGetNodes, graph, nodes.data(), &count);
  if (edges != 0) AQLET_HIP(hipGraphGetEdges, graph, from.data(), to.data(), &edges);

  std::map<Node, size_t> waits_for;
  std::multimap<Node, Node> followers;
  for (size_t edge = 0; edge < edges; ++edge) ++waits_for[to[edge]], followers.emplace(from[edge], to[edge]);
  std::ranges::copy_if(nodes, std::back_inserter(order), [&](Node node) { return !waits_for.contains(node); });
  for (size_t done = 0; done < order.size(); ++done)
    for (auto [edge, end] = followers.equal_range(order[done]); edge != end; ++edge)
      if (--waits_for[edge->second] == 0) order.push_back(edge->second);
  if (order.size() != count) throw make_error(Errc::invalid_argument, "the graph has a cycle");
  return order;
}

// hipGraphMemcpyNodeGetParams gives unset bytes for a captured hipMemcpyAsync. Only the graph's DOT text has its ends.
std::string dot_text_of(void* graph) {
  constexpr unsigned kMemcpyNodeParams = 1 << 3;
  const int descriptor = memfd_create("aqlet-graph", MFD_CLOEXEC);
  const std::unique_ptr<const int, void (*)(const int*)> closer(&descriptor, [](const int* open) { close(*open); });
  const std::string path = fmt::format("/proc/self/fd/{}", descriptor);
  AQLET_HIP(hipGraphDebugDotPrint, graph, path.c_str(), kMemcpyNodeParams);
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// The copies of one run of bytes between two addresses.
std::map<Node, Copy> plain_copies_in(void* graph) {
  const std::string text = dot_text_of(graph);
  constexpr std::string_view kStart = "{ID | node handle} | ";
  std::map<Node, Copy> copies;
  for (size_t at = text.find(kStart); at != std::string::npos; at = text.find(kStart, at + 1)) {
    const std::string label = text.substr(at + kStart.size(), 1024);
    Node node = nullptr;
    Copy copy{};
    // Every field that the pattern spells out as 0 or 1 is an offset, or a second or third dimension.
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): HIP printed these from the same types.
    const int fields = std::sscanf(
        label.c_str(),
        "{%*u | %p}} | {kind |%*[^}]} | {{srcPtr | dstPtr} | {%*[^}]} | {%*u | %p | %*u | %*u | %*u | %p | %*u | %*u}} "
        "| {{srcPos | {{x | 0} | {y | 0} | {z | 0}}} | {dstPos | {{x | 0} | {y | 0} | {z | 0}}} | {Extent | {{Width | "
        "%zu} | {Height | 1} | {Depth | 1%1[}]",
        &node, &copy.source, &copy.destination, &copy.size, std::array<char, 2>().data());
    if (fields == 5 && copy.source && copy.destination) copies.emplace(node, copy);
  }
  return copies;
}

class GraphReader {
 public:
  explicit GraphReader(const Device& device) : recorder(device), device_(device) {}

  void add(void* graph) {
    std::optional<std::map<Node, Copy>> copies;
    for (const Node node : nodes_in_order(graph)) {
      unsigned type = 0;
      AQLET_HIP(hipGraphNodeGetType, node, &type);
      if (type == kCopy && !copies) copies = plain_copies_in(graph);
      if (type == kChild) {
        void* child = nullptr;
        AQLET_HIP(hipGraphChildGraphNodeGetGraph, node, &child);
        add(child);
        continue;
      }
      try {
        if (type == kKernel)
          add_kernel(node);
        else if (type == kCopy)
          add_copy(node, *copies);
        else if (type == kFill)
          add_fill(node);
        else if (type != kEmpty)
          refuse("a recording holds only launches, copies and fills");
      } catch (const Error& error) {
        throw make_error(error.code(), "cannot record node {node} of the graph ({type}, {handle:x}): {cause}",
                         {{"node", count_},
                          {"type", type < std::size(kNodeNames) ? kNodeNames[type] : "unknown"},
                          {"handle", address_of(node)},
                          {"cause", error.what()}});
      }
      ++count_;
    }
  }

  Recorder recorder;

 private:
  [[noreturn]] static void refuse(std::string_view reason) {
    throw make_error(Errc::unsupported,
                     std::string(reason) + "; leave it out of the capture, or launch the graph through HIP");
  }

  void add_kernel(Node node) {
    KernelNode given{};
    AQLET_HIP(hipGraphKernelNodeGetParams, node, &given);
    auto known = kernels_.find(given.function);
    if (known == kernels_.end())
      known = kernels_.emplace(given.function, kernel_of_node(device_, given.function)).first;
    const Kernel& kernel = known->second;
    // `extra` lists the address of a packed block, and that of its size.
    const size_t packed_size = given.values || !given.extra ? 0 : *static_cast<const size_t*>(given.extra[3]);
    std::vector<RecordedArg> args;
    for (const ArgInfo& arg : kernel.info().args) {
      if (is_hidden(arg.kind)) continue;
      if (!given.values && !fits(arg.offset, arg.size, packed_size)) refuse("its block of arguments is too short");
      const void* const value =
          given.values ? given.values[args.size()] : static_cast<char*>(given.extra[1]) + arg.offset;
      args.emplace_back(Arg(ValueType::bytes, value, arg.size));
    }
    recorder.launch(kernel, {.groups = given.grid, .block = given.block, .lds = given.lds}, {}, args);
  }

  void add_copy(Node node, const std::map<Node, Copy>& copies) {
    const auto found = copies.find(node);
    if (found == copies.end()) refuse("it is no copy of one run of bytes between two addresses");
    const auto [destination, source, size] = found->second;
    const runtime::Driver& driver = Driver::of(device_);
    if (driver.foreign_allocation(destination).empty() || driver.foreign_allocation(source).empty())
      refuse("an end of it is neither from hipMalloc nor from hipHostMalloc");
    recorder.copy(destination, source, size);
  }

  void add_fill(Node node) {
    FillNode given{};
    AQLET_HIP(hipGraphMemsetNodeGetParams, node, &given);
    const size_t row = given.width * given.element_size;
    if (given.height > 1 && given.pitch != row) refuse("its rows have gaps between them");
    recorder.fill_with(given.destination, &given.value, given.element_size, row * std::max<size_t>(given.height, 1));
  }

  const Device& device_;
  std::map<const void*, Kernel> kernels_;
  size_t count_ = 0;
};

}  // namespace

Recording record(const Device& device, ihipGraph* graph) {
  const int ordinal = Driver::of(device).ordinal();
  if (api().is_before(6))
    throw make_error(Errc::unsupported, "{runtime} does not tell what the nodes of a graph do; use HIP 6 or later",
                     {{"runtime", api().version}});
  GraphReader reader(device);
  on_device(ordinal, [&] { reader.add(graph); });
  return reader.recorder.finish();
}

}  // namespace aqlet::hip
