// What a recording works out from its parameters: expressions, arguments and shapes, each once however often it is
// used. One thread builds it; after that any may evaluate it.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "plan/shape.hpp"
#include "runtime/recording/parameters.hpp"
#include "runtime/recording/term.hpp"

namespace aqlet::detail {

// The parameters that something depends on. Parameters whose places differ by 64 share a bit.
using Inputs = uint64_t;
constexpr Inputs input_of(uint32_t parameter) { return Inputs{1} << parameter % 64; }

struct Results {
  std::vector<plan::Wide> nodes;
  // What goes into kernargs. For a value of more than eight bytes, its address.
  std::vector<uint64_t> words;
  std::vector<plan::Shape> shapes;
};

class Formulas {
 public:
  struct Word {
    uint32_t index;
    Inputs inputs;
  };
  // A shape's words follow one another, in this order.
  static constexpr ArgKind kShapeWords[] = {ArgKind::hidden_block_count_x,   ArgKind::hidden_block_count_y,
                                            ArgKind::hidden_block_count_z,   ArgKind::hidden_remainder_x,
                                            ArgKind::hidden_remainder_y,     ArgKind::hidden_remainder_z,
                                            ArgKind::hidden_dynamic_lds_size};
  struct ShapeId {
    uint32_t index, first_word;
  };

  // The table and the plans outlive this object.
  explicit Formulas(const ParameterTable& parameters) : parameters_(parameters) {}

  // These evaluate what they add with the initial values, and throw what a submit would.
  Word add_argument(const plan::KernelPlan& plan, size_t index, const Operand& operand);
  ShapeId add_shape(const plan::KernelPlan& plan, const Launch& launch, const LaunchParameters& parameters);
  // For the two ends of a copy.
  void keep_apart(Word destination, Word source, uint64_t size);

  const Results& initial() const { return initial_; }
  // Brings up to date all that depends on `changed`. If it throws, the results are of no further use.
  void evaluate(std::span<const Value> values, Inputs changed, Results& results) const;

 private:
  struct Node {
    Inputs inputs;
    Term::Kind kind;
    Expression::Operation operation;
    // Nodes, or a parameter in `left`.
    uint32_t left, right;
    // The one that C++ would give the expression.
    ArgType type;
  };
  // A parameter as it is, or base + scale * node.
  struct Argument {
    Inputs inputs;
    uint32_t word, source;
    enum class Kind : uint8_t { parameter, integer, offset } kind;
    plan::IntegerRange range;
    uint64_t base, scale;
    ArgType type;
    const plan::KernelPlan* plan;
    size_t index;
  };
  // A parameter of the field's own type, or a node for each axis. Neither for a field that is fixed.
  struct Field {
    std::optional<uint32_t> parameter;
    std::vector<uint32_t> nodes;
  };
  struct Shape {
    Inputs inputs;
    uint32_t first_word;
    const plan::KernelPlan* plan;
    Launch launch;
    Field groups, items, lds;
  };
  struct Apart {
    uint32_t destination, source;
    uint64_t size;
  };

  uint32_t add_node(const Term& term);
  template <class Kind>
  Field add_field(std::span<const Expression> axes, Inputs& inputs, std::vector<uint64_t>& key);
  uint32_t add_words(size_t count);

  plan::Wide value_of(uint32_t node, std::span<const Value> values, const Results& results) const;
  uint64_t value_of(const Argument& argument, std::span<const Value> values, const Results& results) const;
  void evaluate(size_t shape, std::span<const Value> values, Results& results) const;
  static void check(const Apart& apart, const Results& results);

  // As in "(position * 4), with position = 3".
  std::string text_of(uint32_t node, const Results& results) const;
  [[noreturn, gnu::cold]] void refuse_range(const Argument& argument, const Results& results) const;

  const ParameterTable& parameters_;
  std::vector<Node> nodes_;
  std::vector<Argument> arguments_;
  std::vector<Shape> shapes_;
  std::vector<Apart> aparts_;
  Results initial_;
  // The place of each, by all that decides its value.
  std::map<std::vector<uint64_t>, uint32_t> known_nodes_, known_arguments_, known_shapes_;
};

}  // namespace aqlet::detail
