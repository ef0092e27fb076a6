#include "passes/frontend/Errors.h"

#include "passes/frontend/Hints.h"

#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Sema/SemaCUDA.h"

using namespace clang;

namespace cf::frontend {

Errors &Errors::install(DiagnosticsEngine &Engine) {
  auto *Filter = new Errors(Engine);
  Engine.setClient(Filter, /*ShouldOwnClient=*/true);
  return *Filter;
}

/// Only errors after which clang goes on with a sound AST can be turned down.
/// Those that become remarks are judged one by one, in letsPass.
void Errors::attach(std::shared_ptr<Reading> Attached) {
  File = std::move(Attached);
  const auto Set = [&](diag::Severity Level, ArrayRef<diag::kind> Kinds) {
    for (diag::kind Kind : Kinds)
      Engine.setSeverity(Kind, Level, {});
  };
  Set(diag::Severity::Remark, diag::err_cuda_nonstatic_constdev);
  // Frontend.cpp never pops its own.
  Set(diag::Severity::Ignored, diag::err_pragma_attribute_no_pop_eof);
  if (!File->ForNvcc)
    return;
  Set(diag::Severity::Remark, diag::err_switch_into_protected_scope);
  for (StringRef Group : {"increment-bool", "return-mismatch"})
    Engine.setDiagnosticGroupWarningAsError(Group, false);
  Set(diag::Severity::Ignored,
      {diag::err_found_in_dependent_base, diag::err_found_later_in_class,
       diag::err_member_extra_qualification,
       diag::err_not_found_by_two_phase_lookup,
       diag::warn_invalid_asm_cast_lvalue});
  // What one side's functions may hold is for that side to say.
  if (File->ForDevice)
    Set(diag::Severity::Ignored, diag::err_cuda_host_shared);
  else
    Set(diag::Severity::Ignored,
        {diag::err_cuda_device_exceptions, diag::err_cuda_vla});
}

bool Errors::letsPass(const Diagnostic &Message) {
  if (Message.getID() == diag::err_cuda_nonstatic_constdev) {
    File->Shared.noteDroppedSpace(Message.getLocation());
    return true;
  }
  if (Message.getID() != diag::err_switch_into_protected_scope)
    return false;
  // nvcc takes a `case` behind an initialised variable, but gcc does not.
  if (File->ForDevice ||
      File->S.CUDA().CurrentTarget() == CUDAFunctionTarget::Device ||
      File->S.CUDA().CurrentTarget() == CUDAFunctionTarget::Global)
    return true;
  SmallString<64> Text;
  Message.FormatDiagnostic(Text);
  Engine.Report(Message.getLocation(),
                Engine.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
      << Text;
  return true;
}

/// clang reports a call across spaces once for each way that leads to it.
bool Errors::isRepeated(const Diagnostic &Message) {
  return (Message.getID() == diag::err_ref_bad_target ||
          Message.getID() >= diag::DIAG_UPPER_LIMIT) &&
         Message.getLocation().isValid() &&
         !CallsShown.insert({Message.getID(), Message.getLocation()}).second;
}

void Errors::learnToWrap(StringRef Function, SourceRange Tokens) {
  Lessons &Learnt = File->Learnt;
  if (Tokens.isValid())
    Learnt.learn(Lesson::Wrapped, Learnt.place(Tokens.getBegin()),
                 (Function + " " + Learnt.place(Tokens.getEnd())).str());
}

void Errors::learnFrom(const Diagnostic &Message) {
  const SourceLocation At = Message.getLocation();
  const ArrayRef<CharSourceRange> Ranges = Message.getRanges();
  const SourceRange Last =
      Ranges.empty() ? SourceRange() : Ranges.back().getAsRange();
  switch (Message.getID()) {
  case diag::note_ovl_candidate_bad_target:
    return File->Functions.learnFromRefusal(At);
  case diag::note_ovl_candidate:
    // Where an address is taken, clang does not say why it refused one.
    return File->Functions.learnIfRefused(At);
  case diag::err_ref_bad_target:
    // No overload is chosen for a destructor.
    if (auto *Destructor = dyn_cast<CXXDestructorDecl>(
            reinterpret_cast<NamedDecl *>(Message.getRawArg(2))))
      File->Functions.learnFromRefusal(Destructor->getLocation());
    return;
  case diag::err_redefinition:
  case diag::err_cuda_ovl_target:
    return File->Functions.learnFromConflict(At);
  case diag::err_pp_hash_error:
    // Since CUDA 13, Thrust, CUB and libcu++ refuse what build files ask for.
    if (!File->S.getLangOpts().CPlusPlus17 &&
        File->S.SourceMgr.getFilename(At).contains("cpp_dialect.")) {
      File->Learnt.learn(Lesson::Flag, "-std=c++17");
      Engine.setErrorLimit(1);
    }
    return;
  case diag::err_cuda_extern_shared:
    return File->Learnt.learn(Lesson::Static, File->Learnt.place(At));
  case diag::err_asm_invalid_lvalue_in_output:
    return learnToWrap("__cf_writable", Last);
  case diag::err_bad_reinterpret_cast_small_int:
    return learnToWrap("__cf_number_of", Last);
  case diag::err_typecheck_pointer_arith_void_type:
    for (const CharSourceRange &Operand : Ranges)
      learnToWrap("__cf_bytes_at", Operand.getAsRange());
    return;
  case diag::err_typecheck_comparison_of_pointer_integer:
  case diag::err_typecheck_ordered_comparison_of_pointer_and_zero:
    for (const CharSourceRange &Operand : Ranges)
      learnToWrap("__cf_number_of", Operand.getAsRange());
    return;
  case diag::err_ovl_deleted_init:
    if (classInArgument(Message, 0).starts_with("__cuda_builtin_"))
      return learnToWrap("__cf_value_of", Last);
    break;
  default:
    break;
  }
  // nvcc's threadIdx is a uint3. clang's only converts to one, which many an
  // overload and template does not make do with.
  if (!Engine.getDiagnosticIDs()->isNote(Message.getID()) &&
      Message.getID() >= diag::DIAG_START_SEMA &&
      Message.getID() < diag::DIAG_START_ANALYSIS &&
      File->S.CUDA().CurrentTarget() != CUDAFunctionTarget::Host)
    for (SourceLocation Index : File->Tokens.wholeIndices())
      if (File->Learnt.line(Index) == File->Learnt.line(At))
        learnToWrap("__cf_value_of", Index);
}

void Errors::HandleDiagnostic(DiagnosticsEngine::Level Level,
                              const Diagnostic &Message) {
  if (Level != DiagnosticsEngine::Note) {
    LastLevel = DiagnosticsEngine::Ignored;
    if (File && (Level == DiagnosticsEngine::Remark ? letsPass(Message)
                                                    : isRepeated(Message)))
      return;
    LastLevel = Level;
  } else if (LastLevel == DiagnosticsEngine::Ignored) {
    return;
  }
  if (LastLevel >= DiagnosticsEngine::Error) {
    if (File && File->ForNvcc && Message.getLocation().isValid())
      learnFrom(Message);
    if (const StringRef Hint = hintFor(Message); !Hint.empty())
      Hints.insert(Hint);
  }
  DiagnosticConsumer::HandleDiagnostic(Level, Message);
  Printer->HandleDiagnostic(Level, Message);
}

void Errors::EndSourceFile() {
  Printer->EndSourceFile();
  for (StringRef Hint : Hints.takeVector())
    llvm::errs() << "clang_cf++: hint: " << Hint << '\n';
}

} // namespace cf::frontend
