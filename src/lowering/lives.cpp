// A mark is a no-op, in inline assembly that also writes the no-op's address into a note. A bare label would cost
// nothing, but once the back end has merged the tails of two blocks, a label may name code that both of them run.
#include "lowering/lives.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/FormatVariadic.h>

#include "abi/record_notes.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

constexpr StringLiteral kLivesSection = ".note.aqlet.lives";

// The flag "?" puts the note into the kernel's section group, so that the linker keeps or drops both.
std::string mark_text(unsigned variable) {
  return formatv(
      "0: s_nop 0\n"
      ".pushsection {0}, \"a?\", @note\n"
      ".long {1}, 16, {2}\n"
      ".asciz \"{3}\"\n"
      ".balign 4, 0\n"
      ".long {4}, 8, 0b - ., {5}\n"
      ".popsection",
      kLivesSection, abi::kNoteOwner.size() + 1, abi::kLifeNoteType, abi::kNoteOwner, abi::kLifeNoteVersion, variable);
}

// A mark holds up the scheduler, so it goes where that happens anyway: behind a fence, or to the start of the block.
// Any access to the previous occupant of the bytes lies before a fence.
BasicBlock::iterator place_before(Instruction& access) {
  BasicBlock::iterator place = access.getIterator();
  const BasicBlock::iterator first = access.getParent()->getFirstInsertionPt();
  while (place != first && !isa<FenceInst, AllocaInst>(*std::prev(place))) --place;
  return place;
}

void insert_mark(Instruction& access, unsigned variable) {
  IRBuilder<> builder(access.getParent(), place_before(access));
  CallInst* mark =
      builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false), mark_text(variable), "", true));
  // A mark that looked like a store would keep later loads from being scalar. The fence does not, is no instruction,
  // and keeps the variable's accesses behind the mark.
  mark->setOnlyAccessesInaccessibleMemory();
  mark->setDoesNotThrow();
  builder.CreateFence(AtomicOrdering::AcquireRelease, SyncScope::SingleThread);
}

}  // namespace

void mark_life(const DominatorTree& dominators, ArrayRef<Use*> accesses, unsigned variable) {
  SmallMapVector<const DomTreeNode*, Instruction*, 8> first_in_block;
  for (const Use* use : accesses) {
    auto* access = cast<Instruction>(use->getUser());
    if (const DomTreeNode* block = dominators.getNode(access->getParent()))
      if (Instruction*& first = first_in_block[block]; !first || access->comesBefore(first)) first = access;
  }
  // In this order, the blocks that one dominates follow it directly.
  dominators.updateDFSNumbers();
  auto blocks = first_in_block.takeVector();
  sort(blocks, [](const auto& a, const auto& b) { return a.first->getDFSNumIn() < b.first->getDFSNumIn(); });
  const DomTreeNode* marked = nullptr;
  for (const auto& [block, access] : blocks) {
    if (marked && dominators.dominates(marked, block)) continue;
    insert_mark(*access, variable);
    marked = block;
  }
}

bool is_life_mark(const InlineAsm& assembly) { return StringRef(assembly.getAsmString()).contains(kLivesSection); }

}  // namespace aqlet::lowering
