#include "isa/sass/codec/FormCache.h"

#include "support/Bytes.h"
#include "support/Compression.h"
#include "support/FileSystem.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

#include <filesystem>
#include <fmt/format.h>

namespace cf::sass {

void describe(auto &Archive, MaybeConst<Word> auto &W) {
  Archive(W.Low, W.High);
}
void describe(auto &Archive, MaybeConst<Field::Bit> auto &B) {
  Archive(B.InValue, B.InWord);
}
void describe(auto &Archive, MaybeConst<Field> auto &F) {
  Archive(F.Bits, F.Fixed, F.Is, F.IsSigned, F.IsRelative);
}
void describe(auto &Archive, MaybeConst<Form::OperandFields> auto &O) {
  Archive(O.Atoms, O.Flags);
}
void describe(auto &Archive, MaybeConst<Form> auto &F) {
  Archive(F.Example, F.Hidden, F.Operands);
}

namespace {

/// Changes with the layout above, and with how forms are spelt or learnt.
/// sm_90.forms must then be made anew.
constexpr unsigned Version = 2;

constexpr unsigned char ShippedFor90[] = {
#include "ShippedForms.inc"
};

FormTable decodeForms(std::string_view File) {
  const PlainBytes Bytes = decompress(File, "the cache");
  ByteReader Reader(Bytes.view());
  FormTable Forms;
  for (auto Left = Reader.take<size_t>(); Left != 0; --Left) {
    auto Name = Reader.take<std::string>();
    Forms.emplace(std::move(Name), Reader.take<Form>());
  }
  return Forms;
}

} // namespace

FormCache::FormCache(const Disassembler &Tool)
    : Architecture(Tool.architecture()) {
  llvm::SmallString<128> Folder;
  std::error_code Ignored;
  if (llvm::sys::path::cache_directory(Folder))
    Path = fmt::format("{}/counterflow/forms/sm_{}-{}-{:x}-{:x}",
                       Folder.c_str(), Tool.architecture(), Version,
                       std::filesystem::file_size(Tool.tool(), Ignored),
                       std::filesystem::last_write_time(Tool.tool(), Ignored)
                           .time_since_epoch()
                           .count());
}

FormTable shippedForms(uint32_t Architecture) {
  if (Architecture != 90)
    return {};
  return decodeForms(
      {reinterpret_cast<const char *>(ShippedFor90), sizeof ShippedFor90});
}

FormTable FormCache::load() const try {
  return decodeForms(readFile(Path));
} catch (const Error &) {
  return shippedForms(Architecture);
}

void FormCache::store(const FormTable &Forms) const try {
  if (Path.empty())
    return;
  std::string Bytes;
  ByteWriter Writer(Bytes);
  Writer(Forms.size());
  for (const auto &[Name, F] : Forms)
    Writer(Name, F);
  replaceFile(Path, compress(Bytes, "the cache"));
} catch (const Error &) {
  return;
}

} // namespace cf::sass
