# Work, and its order. A call checks its arguments into an Operation. A Stream
# turns that into tasks or, while it is captured, into a node of a Graph.
# KernelRun joins a launch to the engine and to the profile. Exports.cpp defines
# the symbols that programs call.

cf_add_library(cf_cpu_streams OBJECT
  USES cf_cpu_device
  SOURCES
    Capture.cpp
    Event.cpp
    Exports.cpp
    Graph.cpp
    GraphExec.cpp
    GraphNodes.cpp
    KernelCall.cpp
    KernelRun.cpp ProbedRun.cpp
    ManagedMemory.cpp
    Operation.cpp
    Pools.cpp
    Reset.cpp
    Stream.cpp
    Transfer.cpp
    TransferCalls.cpp
    UserObject.cpp)
