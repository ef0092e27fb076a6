# The tables of `counterflow report --by`, and the findings. A view is a function
# from a Profile, or some of its kernels, to a Table. To add one, write the
# function, declare it in Views.h and give it an entry in Views.cpp, which also
# says what figures it needs. A finding comes from a rule, and names a place, a
# figure and the usual cure; findFindings applies every rule to every kernel.

cf_add_library(cf_report_views
  USES cf_report_traces
  SOURCES
    CacheViews.cpp
    CodeViews.cpp
    Figures.cpp
    Findings.cpp
    FunctionView.cpp
    LaunchViews.cpp
    MachineViews.cpp
    NextSteps.cpp
    RangeView.cpp
    ShapeFindings.cpp
    Views.cpp
    WarpFindings.cpp
    WarpViews.cpp)
