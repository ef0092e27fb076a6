// Stands between clang's diagnostics and their printer.

#pragma once

#include "passes/frontend/Reading.h"

#include "llvm/ADT/SetVector.h"

namespace cf::frontend {

class Errors : public clang::DiagnosticConsumer {
public:
  /// Takes the place of the engine's client, and is owned by the engine.
  static Errors &install(clang::DiagnosticsEngine &Engine);

  /// Until then, and for files that are not CUDA, it only gives hints.
  void attach(std::shared_ptr<Reading> File);

  void HandleDiagnostic(clang::DiagnosticsEngine::Level Level,
                        const clang::Diagnostic &Message) override;
  void EndSourceFile() override;
  void finish() override { Printer->finish(); }

private:
  explicit Errors(clang::DiagnosticsEngine &Engine)
      : Engine(Engine), Printer(Engine.getClient()),
        Owned(Engine.takeClient()) {}

  bool letsPass(const clang::Diagnostic &Message);
  bool isRepeated(const clang::Diagnostic &Message);
  void learnFrom(const clang::Diagnostic &Message);
  void learnToWrap(llvm::StringRef Function, clang::SourceRange Tokens);

  clang::DiagnosticsEngine &Engine;
  clang::DiagnosticConsumer *Printer;
  std::unique_ptr<clang::DiagnosticConsumer> Owned;
  std::shared_ptr<Reading> File;
  /// Of the last message that was not a note.
  clang::DiagnosticsEngine::Level LastLevel = clang::DiagnosticsEngine::Ignored;
  llvm::DenseSet<std::pair<unsigned, clang::SourceLocation>> CallsShown;
  llvm::SetVector<llvm::StringRef> Hints;
};

} // namespace cf::frontend
