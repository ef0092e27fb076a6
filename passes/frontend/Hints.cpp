#include "passes/frontend/Hints.h"

#include "clang/AST/DeclCXX.h"
#include "clang/Basic/DiagnosticSema.h"

using namespace clang;

namespace cf::frontend {
namespace {

/// The first name among a message's arguments.
std::string subjectOf(const Diagnostic &Message) {
  for (unsigned At = 0; At < Message.getNumArgs(); ++At)
    switch (Message.getArgKind(At)) {
    case DiagnosticsEngine::ak_identifierinfo:
      return Message.getArgIdentifier(At)->getName().str();
    case DiagnosticsEngine::ak_declarationname:
      return DeclarationName::getFromOpaqueInteger(Message.getRawArg(At))
          .getAsString();
    case DiagnosticsEngine::ak_nameddecl:
      return reinterpret_cast<const NamedDecl *>(Message.getRawArg(At))
          ->getNameAsString();
    default:
      break;
    }
  return "";
}

StringRef hintForUnknownName(StringRef Name) {
  if (Name == "surface" || Name == "cudaBindSurfaceToArray" ||
      Name == "textureReference" || Name.starts_with("cudaBindTexture") ||
      Name == "texture" || Name == "cudaUnbindTexture")
    return "CUDA 12 removed texture and surface references. Only "
           "`texture<...>` in CUDA files is supplied; use objects "
           "(cudaCreateTextureObject, "
           "cudaCreateSurfaceObject)";
  if (Name.starts_with("__nv_atomic_") || Name.starts_with("__CUDACC_VER_") ||
      Name.starts_with("__nv_is_extended_") || Name == "__NVCC__")
    return "only nvcc's command lines have nvcc's own macros and builtins; "
           "add --cf-defaults=nvcc";
  return "";
}

bool isRemovedProperty(StringRef Name) {
  return llvm::is_contained(
      {"clockRate", "memoryClockRate", "computeMode", "deviceOverlap",
       "kernelExecTimeoutEnabled", "maxTexture1DLinear",
       "singleToDoublePrecisionPerfRatio", "cooperativeMultiDeviceLaunch"},
      Name);
}

} // namespace

StringRef classInArgument(const Diagnostic &Message, unsigned At) {
  const TagDecl *Class = nullptr;
  if (At >= Message.getNumArgs())
    return "";
  if (Message.getArgKind(At) == DiagnosticsEngine::ak_qualtype)
    Class = QualType::getFromOpaquePtr(
                reinterpret_cast<void *>(Message.getRawArg(At)))
                ->getAsTagDecl();
  else if (Message.getArgKind(At) == DiagnosticsEngine::ak_declcontext)
    Class = dyn_cast<TagDecl>(
        reinterpret_cast<const DeclContext *>(Message.getRawArg(At)));
  return Class ? Class->getName() : "";
}

StringRef hintFor(const Diagnostic &Message) {
  switch (Message.getID()) {
  case diag::err_no_template:
  case diag::err_no_template_suggest:
  case diag::err_undeclared_var_use:
  case diag::err_undeclared_var_use_suggest:
    return hintForUnknownName(subjectOf(Message));
  case diag::err_no_member:
  case diag::err_no_member_suggest:
    return classInArgument(Message, 1) == "cudaDeviceProp" &&
                   isRemovedProperty(subjectOf(Message))
               ? "CUDA 13 removed this member of cudaDeviceProp; ask "
                 "cudaDeviceGetAttribute instead"
               : "";
  case diag::err_ref_bad_target:
  case diag::err_ovl_no_viable_function_in_call:
    if (subjectOf(Message) == "cudaDeviceSynchronize")
      return "CUDA 12 removed cudaDeviceSynchronize from device code; launch "
             "what follows it into cudaStreamTailLaunch";
    if (Message.getID() != diag::err_ref_bad_target)
      return "";
    [[fallthrough]];
  case diag::note_ovl_candidate_bad_target:
    return "host and device code cannot use each other's functions and "
           "variables; mark the callee __host__ __device__, or choose by "
           "`#ifdef __CUDA_ARCH__`";
  case diag::err_cuda_ovl_target:
    return "give a function's declaration and definition the same __host__, "
           "__device__ and __global__";
  case diag::err_not_found_by_two_phase_lookup:
  case diag::err_found_in_dependent_base:
    return "clang looks names up where a template is defined; declare the name "
           "before the template, or write this-> for a member of a dependent "
           "base";
  case diag::err_ovl_deleted_init:
    return classInArgument(Message, 0).starts_with("__cuda_builtin_")
               ? "clang cannot copy threadIdx and its kin; write "
                 "uint3(threadIdx) or dim3(blockDim)"
               : "";
  case diag::err_asm_invalid_output_constraint:
  case diag::err_asm_invalid_input_constraint:
  case diag::err_asm_unknown_register_name:
    return "if this is the host's assembly in a function that the device uses "
           "too, put it under `#ifndef __CUDA_ARCH__`";
  default:
    return "";
  }
}

} // namespace cf::frontend
