// One runtime for the process, though the program and each of its shared
// libraries may hold a copy. The primary one is the attached copy or else the
// first that was loaded, and stays loaded.
//
// Copies find each other through an ELF note. A shared symbol would not do: an
// executable exports none, and RTLD_LOCAL and version scripts hide the rest.

#pragma once

namespace cf::runtime {

class PrivateHeap;
class Session;

/// This copy's own objects, made on first use. The back end that is linked in
/// defines the second; it may return null.
Session &localSession();
void *localBackend();
PrivateHeap &localHeap();

/// The primary copy's objects. Reach them through virtual calls only, so that
/// nothing that they keep points into a library that may be unloaded.
Session &primarySession();
void *primaryBackend();
PrivateHeap &primaryHeap();

/// The session whose launches a process is likely to make: that of the CPU back
/// end if a copy of it is loaded, and otherwise the primary one.
Session &launchingSession();

/// Whether a copy of another version is loaded, and so counts by itself.
bool hasCopyOfOtherVersion();

/// Runs `Handler` during exit(), like atexit, but never when a library is
/// unloaded. One that is added during exit() runs as soon as the current ends.
void callAtProcessExit(void (*Handler)(void *), void *Argument);

} // namespace cf::runtime
