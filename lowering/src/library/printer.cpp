// MLIR's generic form, without locations, several times as fast as MLIR prints it. Most of that time goes on spelling
// the same few types and attributes again, so MLIR is asked for each only once. It follows hooks.cpp in one source.
#ifdef PLUMB_OWN_HEADERS
#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinTypes.h"
#include <charconv>

namespace {
// A context never frees a type or an attribute, so its address stands for its text.
DenseMap<const void *, std::string> spellings;
size_t spelled = 0;
constexpr size_t mostSpelled = 1 << 20;

class Printer {
public:
  Printer(MLIRContext *context, StringRef mark) : state(context), mark(mark) {
    if (spelled > mostSpelled) {
      spellings.clear();
      spelled = 0;
    }
  }

  // The text is of no use if this says no.
  bool print(Operation *root) {
    number(root);
    print(root, 0);
    return isExact;
  }

  std::string out;

private:
  AsmState state;
  StringRef mark;
  // Those of blocks, of their arguments, and of the ops that have results.
  DenseMap<const void *, unsigned> numbers;
  bool isExact = true;

  // In MLIR's order: a region's own values, and then its nested regions from the last to the first.
  void number(Operation *root) {
    unsigned values = 0, arguments = 0;
    SmallVector<Region *> pending(llvm::make_pointer_range(root->getRegions()));
    while (!pending.empty()) {
      unsigned blocks = 0;
      for (Block &block : *pending.pop_back_val()) {
        numbers[&block] = blocks++;
        for (BlockArgument argument : block.getArguments())
          numbers[argument.getAsOpaquePointer()] = block.isEntryBlock() ? arguments++ : values++;
        for (Operation &op : block) {
          if (op.getNumResults())
            numbers[&op] = values++;
          llvm::append_range(pending, llvm::make_pointer_range(op.getRegions()));
        }
      }
    }
  }

  template <typename TypeOrAttribute> void spell(TypeOrAttribute what) {
    auto [place, isNew] = spellings.try_emplace(what.getAsOpaquePointer());
    if (isNew) {
      llvm::raw_string_ostream stream(place->second);
      what.print(stream, state);
      spelled += place->second.size();
    }
    out += place->second;
    if (isNew && canChange(what)) {
      spellings.erase(place);
      isExact = false;
    }
  }

  // A named structure may get its body later, and distinct attributes are numbered anew in each module.
  template <typename TypeOrAttribute> static bool canChange(TypeOrAttribute what) {
    auto stopIf = [](bool found) { return found ? WalkResult::interrupt() : WalkResult::advance(); };
    auto inType = [&](Type type) { return stopIf(type.hasTrait<TypeTrait::IsMutable>()); };
    auto inAttribute = [&](Attribute own) {
      return stopIf(isa<DistinctAttr>(own) || own.hasTrait<AttributeTrait::IsMutable>());
    };
    return what.walk(inType, inAttribute).wasInterrupted();
  }

  void put(StringRef prefix, unsigned number) {
    char digits[10];
    out.append(prefix.data(), prefix.size());
    out.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
  }

  void name(StringRef prefix, const void *what) {
    auto found = numbers.find(what);
    isExact &= found != numbers.end();
    put(prefix, found == numbers.end() ? 0 : found->second);
  }

  void name(Block *block) { name("^bb", block); }

  void name(Value value) {
    if (auto argument = dyn_cast<BlockArgument>(value))
      return name(argument.getOwner()->isEntryBlock() ? "%arg" : "%", value.getAsOpaquePointer());
    name("%", value.getDefiningOp());
    if (value.getDefiningOp()->getNumResults() > 1)
      put("#", cast<OpResult>(value).getResultNumber());
  }

  template <typename Range, typename Each> void list(const char *open, Range &&range, const char *close, Each each) {
    out += open;
    llvm::interleave(range.begin(), range.end(), each, [&] { out += ", "; });
    out += close;
  }

  void print(Operation *op, unsigned indent) {
    out.append(indent, ' ');
    if (op->getNumResults()) {
      name("%", op);
      if (op->getNumResults() > 1)
        put(":", op->getNumResults());
      out += " = ";
    }
    spell(op->getName().getIdentifier());
    list("(", op->getOperands(), ")", [&](Value operand) { name(operand); });
    if (op->getNumSuccessors())
      list("[", op->getSuccessors(), "]", [&](Block *successor) { name(successor); });
    if (Attribute properties = op->getPropertiesAsAttribute()) {
      out += " <";
      spell(properties);
      out += '>';
    }
    if (op->getNumRegions())
      list(" (", op->getRegions(), ")", [&](Region &region) { print(region, indent); });
    if (DictionaryAttr attributes = attributesOf(op); !attributes.empty()) {
      out += ' ';
      spell(attributes);
    }
    list(" : (", op->getOperands(), ") -> ", [&](Value operand) { spell(operand.getType()); });
    bool isBare = op->getNumResults() == 1 && !isa<FunctionType>(op->getResult(0).getType());
    list(isBare ? "" : "(", op->getResults(), isBare ? "" : ")", [&](Value result) { spell(result.getType()); });
  }

  DictionaryAttr attributesOf(Operation *op) {
    StringRef stamp = mark.empty() ? "" : stampOf(op);
    if (stamp.empty())
      return op->getRawDictionaryAttrs();
    NamedAttrList attributes(op->getRawDictionaryAttrs());
    attributes.set(mark, StringAttr::get(op->getContext(), stamp));
    return attributes.getDictionary(op->getContext());
  }

  void print(Region &region, unsigned indent) {
    out += "{\n";
    for (Block &block : region) {
      if (!block.isEntryBlock() || block.empty() || block.getNumArguments())
        printLabel(block, indent);
      for (Operation &op : block) {
        print(&op, indent + 2);
        out += '\n';
      }
    }
    out.append(indent, ' ');
    out += '}';
  }

  void printLabel(Block &block, unsigned indent) {
    out.append(indent, ' ');
    name(&block);
    if (block.getNumArguments())
      list("(", block.getArguments(), ")", [&](BlockArgument argument) {
        name(argument);
        out += ": ";
        spell(argument.getType());
      });
    out += ':';
    SmallVector<unsigned> sources;
    for (Block *source : block.getPredecessors())
      sources.push_back(numbers.lookup(source));
    llvm::sort(sources);
    if (sources.size() > 1)
      put("  // ", sources.size());
    if (!sources.empty())
      list(sources.size() > 1 ? " preds: " : "  // pred: ", sources, "", [&](unsigned source) { put("^bb", source); });
    else if (!block.isEntryBlock())
      out += "  // no predecessors";
    out += '\n';
  }
};
} // namespace

// The op must verify. Each stamp shows as the attribute `mark`, unless that is empty. False if it is left to MLIR.
extern "C" bool plumbPrintGeneric(Operation *root, Text mark, MlirStringCallback sink, void *user) {
  Printer printer(root->getContext(), StringRef(mark.data, mark.length));
  if (!printer.print(root))
    return false;
  sink({printer.out.data(), printer.out.size()}, user);
  return true;
}
#endif
