// Intercepts the calls that can tell the program that a launch has ended. The
// program may then abort, so the rows are written before such a call returns.

#include "runtime/link/AnyArguments.h"
#include "runtime/link/Wrap.h"

using namespace cf::runtime::gpu;

/// The wrappers share this, since there are many of them.
[[gnu::noinline]] static cudaError_t
awaitAny(CF_ANY_PARAMETERS, cudaError_t (*Real)(CF_ANY_PARAMETERS)) {
  return intercept([&] { return Real(CF_ANY_ARGUMENTS); },
                   [](Backend &B, RealCall &Own) { B.await(Own); });
}

#define CF_WRAP_WAIT(Name)                                                     \
  CF_WRAP_NEWER(Name, (CF_ANY_PARAMETERS)) {                                   \
    return awaitAny(CF_ANY_ARGUMENTS, __real_##Name);                          \
  }

#define CF_WRAP_DEVICE_WAIT(Name)                                              \
  CF_WRAP_NEWER(Name, ()) {                                                    \
    return intercept(CF_REAL(Name),                                            \
                     [](Backend &B, RealCall &Own) { B.awaitDevice(Own); });   \
  }

CF_WRAP_DEVICE_WAIT(cudaDeviceSynchronize)
CF_WRAP_DEVICE_WAIT(cudaThreadSynchronize)

#include "WaitingCalls.def"

#define CF_WRAP_ASYNC_COPY(Name)                                               \
  CF_WRAP_NEWER(Name, (void *To, const void *From, size_t Bytes,               \
                       cudaMemcpyKind Kind, cudaStream_t Stream)) {            \
    return intercept(CF_REAL(Name, To, From, Bytes, Kind, Stream),             \
                     [Kind](Backend &B, RealCall &Own) {                       \
                       if (Kind != cudaMemcpyHostToDevice &&                   \
                           Kind != cudaMemcpyDeviceToDevice)                   \
                         B.await(Own);                                         \
                     });                                                       \
  }

CF_WRAP_ASYNC_COPY(cudaMemcpyAsync)
CF_WRAP_ASYNC_COPY(cudaMemcpyAsync_ptsz)

#define CF_WRAP_HOST_CALL(Name, Default)                                       \
  CF_WRAP_NEWER(Name,                                                          \
                (cudaStream_t Stream, cudaHostFn_t Function, void *Data)) {    \
    return intercept(CF_REAL(Name, Stream, Function, Data),                    \
                     [&](Backend &B, RealCall &Own) {                          \
                       B.enqueueHostCall(                                      \
                           explicitStream(Stream, DefaultStream::Default),     \
                           Function, Data, Own);                               \
                     });                                                       \
  }

CF_WRAP_HOST_CALL(cudaLaunchHostFunc, Legacy)
CF_WRAP_HOST_CALL(cudaLaunchHostFunc_ptsz, PerThread)

// The two APIs' callbacks differ only in the enumeration of their status.
#define CF_WRAP_CALLBACK(Name)                                                 \
  CF_WRAP_NEWER(Name, (cudaStream_t Stream, CUstreamCallback Function,         \
                       void *Data, unsigned Flags)) {                          \
    return intercept(CF_REAL(Name, Stream, Function, Data, Flags),             \
                     [&](Backend &B, RealCall &Own) {                          \
                       B.enqueueCallback(Function, Data, Own);                 \
                     });                                                       \
  }

CF_WRAP_CALLBACK(cudaStreamAddCallback)
CF_WRAP_CALLBACK(cudaStreamAddCallback_ptsz)

// A launch that waits in a relay needs its collector before any of these, and
// Backend::serve gives it one. None has more than six arguments.

#define CF_WRAP_STREAM_CALL(Name, Through)                                     \
  CF_WRAP_NEWER(Name,                                                          \
                (void *A, void *B, void *C, void *D, void *E, void *F)) {      \
    return intercept(CF_REAL(Name, A, B, C, D, E, F), Through);                \
  }

static constexpr auto Pass = [](Backend &, RealCall &) {};
static constexpr auto Capture = [](Backend &B, RealCall &) {
  B.beforeCapture();
};

CF_WRAP_STREAM_CALL(cudaStreamDestroy, Pass)
CF_WRAP_STREAM_CALL(cudaEventRecord, Pass)
CF_WRAP_STREAM_CALL(cudaEventRecord_ptsz, Pass)
CF_WRAP_STREAM_CALL(cudaEventRecordWithFlags, Pass)
CF_WRAP_STREAM_CALL(cudaEventRecordWithFlags_ptsz, Pass)
CF_WRAP_STREAM_CALL(cudaStreamWaitEvent, Pass)
CF_WRAP_STREAM_CALL(cudaStreamWaitEvent_ptsz, Pass)
CF_WRAP_STREAM_CALL(cudaStreamBeginCapture, Capture)
CF_WRAP_STREAM_CALL(cudaStreamBeginCapture_ptsz, Capture)
CF_WRAP_STREAM_CALL(cudaStreamBeginCaptureToGraph, Capture)
CF_WRAP_STREAM_CALL(cudaStreamBeginCaptureToGraph_ptsz, Capture)
