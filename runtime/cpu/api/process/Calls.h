// The bodies of the calls in abi/CpuCalls.def.
//
// A body has its call's parameters and returns nothing: it throws a Status to
// give another result than cudaSuccess. It runs under the process's lock, which
// it gives up only while it waits for a task.

#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <type_traits>

// Of the toolkit's headers, the one that declares these is not always
// installed.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace cf::runtime::cpu::cudart {

struct Status {
  cudaError_t Code;
  /// Whether Code becomes the thread's last error.
  bool IsRecorded = true;
};

[[noreturn]] void fail(cudaError_t Code);

inline void require(bool Condition, cudaError_t Code = cudaErrorInvalidValue) {
  if (!Condition)
    fail(Code);
}

/// What a parameter that must not be null points to.
template <typename T> T &required(T *Pointer) {
  require(Pointer != nullptr);
  return *Pointer;
}

template <typename T, typename U> void setIfWanted(T *Out, const U &Value) {
  if (Out)
    *Out = Value;
}

/// A * B + C. Fails the call with Code if that overflows.
inline size_t multiplyAdd(size_t A, size_t B, size_t C,
                          cudaError_t Code = cudaErrorInvalidValue) {
  size_t Result = 0;
  require(!__builtin_mul_overflow(A, B, &Result) &&
              !__builtin_add_overflow(Result, C, &Result),
          Code);
  return Result;
}

/// What must hold for a body to run. Each includes the ones before it.
enum class Needs : uint8_t {
  Nothing,
  /// The process is not a fork of one that used CUDA.
  Driver,
  /// The current device has not faulted, and the caller is no stream callback.
  Device,
  /// No capture forbids this thread the calls that cannot be captured.
  NoCapture,
};

/// Takes the brackets off a list of parameters that was passed to a macro.
#define CF_UNWRAP(...) __VA_ARGS__

namespace api {

template <typename... Parameters>
auto bodyOf(cudaError_t(Parameters...)) -> void (*)(Parameters...);

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CF_CALL(Name, Needs)                                                   \
  std::remove_pointer_t<decltype(bodyOf(::Name))> Name;
// NOLINTEND(bugprone-macro-parentheses)
#include "abi/CpuCalls.def"
#pragma GCC diagnostic pop

using cudart::fail;

void cudaRegisterFatBinaryEnd(void **Wrapper);
void cudaRegisterFunction(void **Wrapper, const void *Handle, const char *Name);
void cudaRegisterVar(void **Wrapper, const void *Handle, const char *Name);
void cudaRegisterManagedVar(void **Wrapper, void **Pointer, const char *Name);
void cudaUnregisterFatBinary(void **Wrapper);

void deviceProperties(void *Out, int Ordinal);
void deviceProperties12(void *Out, int Ordinal);

void cudaFuncGetName(const char **Out, const void *Handle);
void cudaFuncGetParamInfo(const void *Handle, size_t Index, size_t *Offset,
                          size_t *Size);
void cudaGetKernel(const void **Out, const void *Handle);
void cudaKernelSetAttributeForDevice(const void *Handle,
                                     cudaFuncAttribute Attribute, int Value,
                                     int Ordinal);
void cudaStreamGetDevice(cudaStream_t Handle, int *Out);

void advise(const void *Start, size_t Bytes, cudaMemoryAdvise Advice,
            cudaMemLocation Where);
void advise12(const void *Start, size_t Bytes, cudaMemoryAdvise Advice,
              int Ordinal);
void prefetch(const void *Start, size_t Bytes, cudaMemLocation Where,
              unsigned Flags, cudaStream_t Handle);
void prefetch12(const void *Start, size_t Bytes, int Ordinal,
                cudaStream_t Handle);

/// cudaGraphEdgeData, which can only loosen an edge, so we may ignore it.
using EdgeData = uint64_t;
using NodeList = const cudaGraphNode_t *;

void cudaStreamBeginCaptureToGraph(cudaStream_t Handle, cudaGraph_t Into,
                                   NodeList After, const EdgeData *,
                                   size_t Count, cudaStreamCaptureMode Mode);
void captureInfo(cudaStream_t Handle, cudaStreamCaptureStatus *State,
                 unsigned long long *Id, cudaGraph_t *Into, NodeList *Leaves,
                 const EdgeData **Data, size_t *Count);
void updateCapture(cudaStream_t Handle, NodeList Leaves, const EdgeData *,
                   size_t Count, unsigned Flags);

void addEdges(cudaGraph_t Handle, NodeList From, NodeList To, const EdgeData *,
              size_t Count);
void removeEdges(cudaGraph_t Handle, NodeList From, NodeList To,
                 const EdgeData *, size_t Count);
void edges(cudaGraph_t Handle, cudaGraphNode_t *From, cudaGraphNode_t *To,
           EdgeData *Data, size_t *Count);
void predecessors(cudaGraphNode_t Handle, cudaGraphNode_t *Out, EdgeData *Data,
                  size_t *Count);
void successors(cudaGraphNode_t Handle, cudaGraphNode_t *Out, EdgeData *Data,
                size_t *Count);
void addNode(cudaGraphNode_t *Out, cudaGraph_t Handle, NodeList After,
             const EdgeData *, size_t Count, cudaGraphNodeParams *Params);

// In CUDA 12, the same calls have no edge data.
inline void captureInfo12(cudaStream_t Handle, cudaStreamCaptureStatus *State,
                          unsigned long long *Id, cudaGraph_t *Into,
                          NodeList *Leaves, size_t *Count) {
  captureInfo(Handle, State, Id, Into, Leaves, nullptr, Count);
}
inline void updateCapture12(cudaStream_t Handle, NodeList Leaves, size_t Count,
                            unsigned Flags) {
  updateCapture(Handle, Leaves, nullptr, Count, Flags);
}
inline void addEdges12(cudaGraph_t Handle, NodeList From, NodeList To,
                       size_t Count) {
  addEdges(Handle, From, To, nullptr, Count);
}
inline void removeEdges12(cudaGraph_t Handle, NodeList From, NodeList To,
                          size_t Count) {
  removeEdges(Handle, From, To, nullptr, Count);
}
inline void edges12(cudaGraph_t Handle, cudaGraphNode_t *From,
                    cudaGraphNode_t *To, size_t *Count) {
  edges(Handle, From, To, nullptr, Count);
}
inline void predecessors12(cudaGraphNode_t Handle, cudaGraphNode_t *Out,
                           size_t *Count) {
  predecessors(Handle, Out, nullptr, Count);
}
inline void successors12(cudaGraphNode_t Handle, cudaGraphNode_t *Out,
                         size_t *Count) {
  successors(Handle, Out, nullptr, Count);
}
inline void addNode12(cudaGraphNode_t *Out, cudaGraph_t Handle, NodeList After,
                      size_t Count, cudaGraphNodeParams *Params) {
  addNode(Out, Handle, After, nullptr, Count, Params);
}

} // namespace api
} // namespace cf::runtime::cpu::cudart
