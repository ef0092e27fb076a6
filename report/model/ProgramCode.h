// The machine code and the listings that a built program holds.

#pragma once

#include "isa/cubin/Container.h"
#include "report/model/Profile.h"

namespace cf::report {

/// Opens a program, library, object file, fat binary or cubin. Throws Error,
/// and puts the file's name before a FormatError, also one of Use.
void withFile(const std::string &Program,
              const std::function<void(const cubin::Container &)> &Use);

/// `sm_90a`
std::string architectureOf(const cubin::Container::Entry &E);

/// The indices of the cubins for --arch, or of all. Throws Error if there is
/// none.
std::vector<size_t> selectCubins(const cubin::Container &File,
                                 const std::string &Program,
                                 const std::string &Architecture);

/// Whether clang_cf++ added the symbol, as it does twins.
inline bool isOurs(std::string_view Symbol) {
  return Symbol.find("__cf_") != std::string_view::npos;
}

/// A cubin has listings only if clang_cf++ built it.
std::vector<std::shared_ptr<const profile::Listing>>
listingsIn(const cubin::Cubin &File);

/// Gives the kernels that have no machine code that of the program, where it
/// holds their very listings. Returns whether any has machine code now.
bool attachMachineCode(Profile &P, const std::string &Program);

} // namespace cf::report
