// Puts the driver's wrappers in what dlsym and cuGetProcAddress return. Nothing
// here links the driver, or loads it.

#pragma once

#include "runtime/link/DriverWrappers.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
/// Takes the place of dlsym.
[[gnu::visibility("hidden")]] void __cf_dlsym();
/// Each front defines it. Null leaves the lookup to the C library, which
/// gets the name in Sought.
[[gnu::used]] void *__cf_wrapper_of_symbol(void *Library, const char *Name,
                                           const void *Caller,
                                           const char **Sought);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace cf::runtime::gpu {

const DriverWrapper *wrapperNamed(std::string_view Symbol);
/// Like dlsym, but a failure leaves nothing for the program's dlerror.
void *probe(void *Library, const char *Name);
/// Null unless the driver is loaded, and has the symbol.
void *inDriver(const DriverWrapper &W);
/// A wrapper calls the first function that it is asked to stand for. Null for
/// any other, since one of the two may be a layer that calls the other.
void *standFor(const DriverWrapper &W, void *Function);
/// What to give for a lookup that finds the driver's own function; null for any
/// other.
void *wrapperOfSymbol(void *Library, const char *Name);

} // namespace cf::runtime::gpu
