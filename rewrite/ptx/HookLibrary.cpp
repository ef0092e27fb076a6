// A pasted hook is a scope of its own, so its registers and labels hide those
// of the function around it.

#include "rewrite/ptx/HookLibrary.h"

#include "isa/ptx/Module.h"
#include "isa/ptx/Statements.h"

#include <algorithm>
#include <cassert>
#include <zstd.h>

namespace cf::rewrite {
namespace {

/// One zstd frame, which does not state its size.
constexpr unsigned char PackedHooks[] = {
#include "cf_watching_hooks.inc"
};
constexpr std::string_view PastedPrefix = "__cf_paste_";

/// Never destroyed, as the runtime outlives static destructors.
const std::vector<ptx::Item> &hookItems() {
  static const auto *Items = [] {
    constexpr size_t Room = size_t{1} << 18;
    auto *Text = new char[Room];
    const size_t Size =
        ZSTD_decompress(Text, Room, PackedHooks, sizeof PackedHooks);
    // The frame is our own, so only memory can fail.
    if (ZSTD_isError(Size))
      throw std::bad_alloc();
    return new std::vector(ptx::parseItems({Text, Size}));
  }();
  return *Items;
}

void replaceAll(std::string &Text, std::string_view Old, std::string_view New) {
  for (size_t At = Text.find(Old); At != std::string::npos;
       At = Text.find(Old, At + New.size()))
    Text.replace(At, Old.size(), New);
}

} // namespace

void writeCalledHooks(PtxText &Out, bool HasClusters) {
  for (const ptx::Item &Hook : hookItems()) {
    if (Hook.Name.starts_with(PastedPrefix))
      continue;
    // ptxas drops the functions that are neither visible nor called.
    std::string Text(
        Hook.Keyword == ".func"
            ? std::string_view(Hook.Keyword.begin(), Hook.Text.end())
            : Hook.Text);
    replaceAll(Text, "CF_SHARED", HasClusters ? "shared::cluster" : "shared");
    Out(Text);
  }
}

void pasteHook(PtxText &Out, std::string_view Name) {
  const auto Hook = std::ranges::find(
      hookItems(), std::string(PastedPrefix).append(Name), &ptx::Item::Name);
  assert(Hook != hookItems().end() && "device/Hooks.h has no such hook");
  Out("{");
  ptx::StatementReader Body(Hook->Body);
  while (const ptx::Statement *S = Body.next())
    Out(S->Opcode == "ret" ? "bra.uni $cf_pasted;" : Body.text());
  Out("$cf_pasted:\n}");
}

} // namespace cf::rewrite
