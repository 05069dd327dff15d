// Who can call whom.
//
// An indirect call has the targets that flow to it through selects, phis, arguments, results, tables and local
// variables. A pointer from anywhere else may be any function of the call's signature whose address has escaped.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/PointerIntPair.h>

#include <map>
#include <vector>

#include "lowering/ir.hpp"

namespace aqlet::lowering {

// Borrows the module's functions, and describes the calls that it had at construction. No answer has an intrinsic.
class Calls {
 public:
  // The functions and the calls that can reach some functions. Borrows its Calls.
  class Reaching {
   public:
    Reaching() = default;
    Reaching(const Calls& calls, llvm::ArrayRef<llvm::Function*> functions);

    bool contains(const llvm::Function& function) const;
    bool contains(llvm::CallBase& call) const;

   private:
    const Calls* calls_ = nullptr;
    llvm::DenseSet<unsigned> nodes_;
  };

  explicit Calls(llvm::Module& module);

  std::vector<llvm::Function*> targets(llvm::CallBase& call) const;

  // `functions`, and every function that can reach one of them, or that they can reach. The time is in proportion to
  // the part of the graph that is crossed.
  std::vector<llvm::Function*> with_callers(llvm::ArrayRef<llvm::Function*> functions) const;
  std::vector<llvm::Function*> with_callees(llvm::ArrayRef<llvm::Function*> functions) const;

 private:
  using Nodes = llvm::SmallVector<unsigned, 2>;

  // A function, or a set of functions that calls share: a group of escaped ones, or those that a Source may give. The
  // sets keep the number of edges linear when many calls go through one table.
  struct Node {
    llvm::Function* function = nullptr;
    Nodes callers, callees;
    // A Source that may also give a pointer that could not be followed.
    bool incomplete = false;
    mutable unsigned last_walk = 0;
  };

  // A value, or with the flag what is in it: the contents of a variable, or the results of a function.
  using Source = llvm::PointerIntPair<llvm::Value*, 1, bool>;
  class Origins;

  unsigned add_node(Source source);
  void add_edge(unsigned caller, unsigned callee);
  void join_group(const std::vector<llvm::Type*>& signature, llvm::Function& function);
  void follow_pointers(llvm::ArrayRef<llvm::CallBase*> calls);

  unsigned node_of(const llvm::Value& value) const;
  Nodes nodes_of(llvm::ArrayRef<llvm::Function*> functions) const;
  Nodes target_nodes(llvm::CallBase& call) const;
  // Visits each node once, and goes on along `edges` if `visit` returns true.
  void walk(Nodes pending, Nodes Node::* edges, llvm::function_ref<bool(unsigned)> visit) const;
  std::vector<llvm::Function*> functions_from(Nodes start, Nodes Node::* edges, bool past_functions) const;

  std::vector<Node> nodes_;
  llvm::DenseMap<Source, unsigned> node_of_;
  // By signature. The empty signature has every escaped function.
  std::map<std::vector<llvm::Type*>, unsigned> groups_;
  mutable unsigned walks_ = 0;
};

}  // namespace aqlet::lowering
