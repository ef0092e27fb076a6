# The commands of `counterflow`, which Commands.h declares. Each takes its options
# from Main.cpp, loads the profiles that it needs and prints to an Output.
# `run` starts the user's program and joins its runs; `merge` and `clean` work on
# the files themselves, and `cubin` on machine code. All failures are thrown as cf::Error.

cf_add_library(cf_report_commands
  USES cf_report_views cf_report_hardware cf_report_page cf_rewrite_counting
  SOURCES
    Annotate.cpp
    Changes.cpp
    Children.cpp
    Clean.cpp
    Closures.cpp
    Comparison.cpp
    CubinComments.cpp
    CubinExtract.cpp
    CubinFiles.cpp
    CubinInsert.cpp
    CubinList.cpp
    Diff.cpp
    Doctor.cpp
    Export.cpp
    Gate.cpp
    MachineListing.cpp
    Merge.cpp
    Metrics.cpp
    ProbeBuild.cpp
    Repeats.cpp
    ReplayedInput.cpp
    Report.cpp
    Rewrite.cpp
    RunCommand.cpp)
