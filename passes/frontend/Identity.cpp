// Decides which headers take the compiler for nvcc.
//
// Code that knows only nvcc tests __NVCC__ to learn that it is CUDA, and must
// find it. A library that also supports clang's CUDA, as CCCL and Eigen do,
// would then choose ways that only nvcc compiles. So the macro is hidden while
// the preprocessor is in such a header.
//
// The prelude starts this with `#pragma counterflow_identity`, since -E and -M
// run no other part of a plugin.

#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace cf::frontend {
namespace {

bool hasOwnWayForClang(StringRef Header) {
  // CCCL asks which compiler it has in one header, and for nvcc in others.
  return Header.contains("__NVCC__") &&
         ((Header.contains("__clang__") && Header.contains("__CUDA__")) ||
          Header.contains("_CCCL_") || Header.contains("_LIBCUDACXX_"));
}

class Identity : public PPCallbacks {
public:
  explicit Identity(Preprocessor &PP)
      : PP(PP), Nvcc(PP.getIdentifierInfo("__NVCC__")) {}

  void LexedFileChanged(FileID File, LexedFileChangeReason,
                        SrcMgr::CharacteristicKind, FileID,
                        SourceLocation) override {
    const SourceManager &Sources = PP.getSourceManager();
    const auto [Entry, IsNew] = Hides.try_emplace(File);
    if (IsNew && File != Sources.getMainFileID() &&
        Sources.getFileEntryRefForID(File))
      Entry->second = hasOwnWayForClang(Sources.getBufferData(File));

    if (Entry->second && PP.isMacroDefined(Nvcc)) {
      Hidden = PP.getMacroInfo(Nvcc);
      undefine(Nvcc, Hidden->getDefinitionLoc());
    } else if (!Entry->second && Hidden) {
      PP.appendDefMacroDirective(Nvcc, std::exchange(Hidden, nullptr));
    }
  }

  /// All that CUTLASS does with this macro is to give up __grid_constant__ and
  /// Blackwell's instructions, which older clangs lacked.
  void MacroDefined(const Token &Name, const MacroDirective *) override {
    if (Name.getIdentifierInfo()->isStr("CUTLASS_CLANG_CUDA"))
      undefine(Name.getIdentifierInfo(), Name.getLocation());
  }

private:
  void undefine(IdentifierInfo *Name, SourceLocation Where) {
    PP.appendMacroDirective(Name, new (PP.getPreprocessorAllocator())
                                      UndefMacroDirective(Where));
  }

  Preprocessor &PP;
  IdentifierInfo *Nvcc;
  /// Its definition, while it is hidden.
  MacroInfo *Hidden = nullptr;
  llvm::DenseMap<FileID, bool> Hides;
};

struct IdentityPragma : PragmaHandler {
  IdentityPragma() : PragmaHandler("counterflow_identity") {}

  void HandlePragma(Preprocessor &PP, PragmaIntroducer, Token &) override {
    PP.addPPCallbacks(std::make_unique<Identity>(PP));
  }
};

const PragmaHandlerRegistry::Add<IdentityPragma>
    RegisteredIdentity("counterflow_identity", "Hides __NVCC__ where it harms");

} // namespace
} // namespace cf::frontend
