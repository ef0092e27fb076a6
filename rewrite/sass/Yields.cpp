#include "rewrite/sass/Yields.h"

#include "isa/cubin/Cubin.h"
#include "isa/sass/Word.h"

#include <map>
#include <set>
#include <span>

namespace cf::rewrite {
namespace {

/// Without relocatable code, each kernel has its own copy of all that it calls.
struct FunctionCode {
  /// The function whose section holds the code.
  std::string_view Owner;
  std::string_view Function;
  std::string_view Bytes;

  [[nodiscard]] bool isInTwin() const { return Owner.starts_with("__cf_"); }
  [[nodiscard]] bool yields() const {
    return std::ranges::any_of(sass::decode(Bytes), &sass::Word::isYield);
  }
};

std::vector<FunctionCode> functionsOf(const cubin::Cubin &File) {
  // By section and offset. A copy's symbol is `$owner$function`.
  std::map<std::pair<uint32_t, uint64_t>, std::string_view> Starts;
  for (const cubin::Cubin::Symbol &S : File.symbols())
    if (const std::string_view Owner = File.sections()[S.Section].function();
        S.IsFunction && !Owner.empty()) {
      const std::string OfCopy = "$" + std::string(Owner) + "$";
      Starts[{S.Section, S.Offset}] =
          S.Name.substr(S.Name.starts_with(OfCopy) ? OfCopy.size() : 0);
    }
  std::vector<FunctionCode> Functions;
  for (auto At = Starts.begin(); At != Starts.end(); ++At) {
    const auto &[Index, Offset] = At->first;
    const cubin::Cubin::Section &Section = File.sections()[Index];
    const auto Next = std::next(At);
    const bool IsLast = Next == Starts.end() || Next->first.first != Index;
    const uint64_t End = IsLast ? Section.Bytes.size() : Next->first.second;
    if (Offset < Section.Bytes.size())
      Functions.push_back({Section.function(), At->second,
                           Section.Bytes.substr(Offset, End - Offset)});
  }
  return Functions;
}

/// A hook's loop is always behind a branch, so no yield of the program's is in
/// the same straight run as its mark.
void removeYields(std::span<sass::Word> Rest, bool OnlyMarked) {
  while (!Rest.empty()) {
    const auto End = std::ranges::find_if(Rest, &sass::Word::endsBlock);
    if (const std::span Run(Rest.begin(), End);
        !OnlyMarked || std::ranges::any_of(Run, &sass::Word::isEmptyEvent))
      for (sass::Word &I : Run)
        if (I.isYield())
          I.makeNop();
    Rest = {End + (End != Rest.end()), Rest.end()};
  }
}

} // namespace

bool yieldsUntouched(std::string_view Bytes) {
  return std::ranges::any_of(
      functionsOf(cubin::Cubin(Bytes)),
      [](const FunctionCode &F) { return !F.isInTwin() && F.yields(); });
}

std::string
withoutAddedYields(std::string_view Twins, std::string_view Plain,
                   std::string_view (*PlainName)(std::string_view)) {
  std::string Changed(Twins);
  const cubin::Cubin File(Twins);
  if (File.architecture() < sass::FirstArchitecture)
    return Changed;
  std::set<std::pair<std::string_view, std::string_view>> NeverYield;
  // Before sm_80, a vote can need a yield of its own.
  if (!Plain.empty() && File.architecture() >= 80)
    for (const FunctionCode &F : functionsOf(cubin::Cubin(Plain)))
      if (!F.yields())
        NeverYield.emplace(F.Owner, F.Function);

  for (const FunctionCode &F : functionsOf(File)) {
    if (!F.isInTwin())
      continue;
    std::vector<sass::Word> Code = sass::decode(F.Bytes);
    removeYields(Code, !NeverYield.contains(
                           {PlainName(F.Owner), PlainName(F.Function)}));
    std::ranges::copy(sass::encode(Code),
                      Changed.begin() + (F.Bytes.begin() - Twins.begin()));
  }
  return Changed;
}

} // namespace cf::rewrite
