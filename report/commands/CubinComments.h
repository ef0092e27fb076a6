// The source lines and the figures that `cubin extract` writes as comments.

#pragma once

#include "report/commands/CubinFiles.h"
#include "report/model/SourceLines.h"

namespace cf::report {

class CubinComments {
public:
  /// Figures may be null. All three must outlive it.
  CubinComments(const SelectedCubin &Cubin, const Profile *Figures,
                const LoadOptions &Load);

  /// Returns whether the profile has figures for the function's very code.
  bool startFunction(const cubin::CubinEditor::Function &F);
  /// `saxpy.cu:4  Y[I] += A * X[I];`, or empty if it is unknown.
  std::string sourceAt(uint32_t Offset);
  /// `1,024 warps, 32 lanes, 12.5% of samples (long_scoreboard)`, or empty.
  [[nodiscard]] std::string figuresAt(uint32_t Offset) const;

private:
  /// For a cubin that has no listing.
  SourceLine lineInTable(uint32_t Offset);

  const SelectedCubin &Cubin;
  const Profile *Figures;
  const LoadOptions &Load;
  CubinFile File;
  std::vector<std::shared_ptr<const profile::Listing>> Units;
  std::map<std::string_view, const profile::Listing *> UnitOfFunction;
  cubin::LineTable SourceTable;
  std::map<std::string, profile::SourceFile, std::less<>> Sources;
  SourceText Text;

  // Of the current function.
  uint32_t Section = 0;
  const profile::Listing *Unit = nullptr;
  std::map<uint32_t, MachineCost> Costs;
  uint64_t Samples = 0;
  /// By path and line, the thread-level PTX instructions.
  std::map<std::pair<std::string_view, uint32_t>, uint64_t> PtxCounts;
};

} // namespace cf::report
