// Parses the settings. Each variable is a row of one table: its name, what it
// accepts, and a function that returns false for anything else.

#include "runtime/core/Settings.h"

#include "support/Errors.h"
#include "support/Strings.h"

#include <algorithm>
#include <array>

namespace cf::runtime {
namespace {

std::vector<std::string_view> splitAtCommas(std::string_view Text) {
  std::vector<std::string_view> Items = split(Text, ',');
  std::ranges::transform(Items, Items.begin(), trim);
  return Items;
}

/// Sets `Field` to the position of `Text` among `Choices`.
template <typename T>
bool parseChoice(std::string_view Text,
                 std::initializer_list<std::string_view> Choices, T &Field) {
  const auto *Found = std::ranges::find(Choices, trim(Text));
  if (Found == Choices.end())
    return false;
  Field = static_cast<T>(Found - Choices.begin());
  return true;
}

bool mixesInstrumentedAndUntouched(std::string_view Text) {
  const std::vector<std::string_view> Items = splitAtCommas(Text);
  const auto HasAny = [&Items](std::initializer_list<std::string_view> Of) {
    return std::ranges::find_first_of(Items, Of) != Items.end();
  };
  return HasAny({"counts", "trace", "warps", "memory", "addresses", "probe"}) &&
         HasAny({"time", "sass", "stalls", "hardware"});
}

/// False unless every item is one that CUPTI collects.
bool parseCuptiItems(std::string_view Text, Settings &S) {
  const std::vector<std::string_view> Items = splitAtCommas(Text);
  const auto Count = [&](std::string_view Item) {
    return static_cast<size_t>(std::ranges::count(Items, Item));
  };
  if (Count("time") + Count("sass") + Count("stalls") + Count("hardware") !=
      Items.size())
    return false;
  S.Time = Count("time") != 0;
  S.Sass = Count("sass") != 0;
  S.Stalls = Count("stalls") != 0;
  S.Hardware = Count("hardware") != 0;
  return true;
}

bool parseCollect(std::string_view Text, Settings &S) {
  S.Counts = trim(Text) != "off" && !parseCuptiItems(Text, S);
  S.Traces = false;
  S.ProbesAlone = trim(Text) == "probe";
  if (!S.Counts)
    return true;
  for (const std::string_view Item : splitAtCommas(Text)) {
    if (Item == "trace")
      S.Traces = true;
    else if (Item == "warps")
      S.Warps = true;
    else if (Item == "memory")
      S.Warps = S.Memory = true;
    else if (Item == "addresses")
      S.Warps = S.Memory = S.Addresses = true;
    else if (Item == "sass-trace")
      S.Warps = S.Memory = S.Addresses = S.Paths = true;
    else if (Item != "counts" && Item != "probe")
      return false;
  }
  // CF_TRACE_LIMIT is read after this.
  if (S.Traces || S.Addresses)
    S.TraceLimitBytes = uint64_t{4} << 30;
  return true;
}

bool parseKernels(std::string_view Text, Settings &S) {
  try {
    S.Kernels.emplace(Text);
    return true;
  } catch (const Error &) {
    return false;
  }
}

bool parseLaunches(std::string_view Text, Settings &S) {
  S.Launches = Ranges::parse(Text);
  return S.Launches.has_value();
}

bool parseTraceLaunches(std::string_view Text, Settings &S) {
  const auto Count = parseCount(trim(Text));
  S.TraceLaunches = Count.value_or(0);
  S.TracesFirstLaunches = false;
  return Count.has_value();
}

bool parseTraceLimit(std::string_view Text, Settings &S) {
  const auto Bytes = parseSize(Text);
  S.TraceLimitBytes = Bytes.value_or(0);
  return Bytes.has_value();
}

bool parseExitWait(std::string_view Text, Settings &S) {
  const auto Seconds = parseCount(trim(Text));
  S.ExitWait = std::chrono::seconds(Seconds.value_or(0));
  return Seconds && *Seconds <= UINT32_MAX;
}

struct Variable {
  const char *Name;
  const char *Accepts;
  bool (*Parse)(std::string_view, Settings &);
};

constexpr auto Variables = std::to_array<Variable>({
    {"CF_COLLECT",
     "a comma list of counts, trace, warps, memory, addresses and probe, or of "
     "time, sass, stalls and hardware, or off alone",
     parseCollect},
    {"CF_OUTPUT", "a folder",
     [](std::string_view Text, Settings &S) {
       S.Output = Text;
       return true;
     }},
    {"CF_CUPTI", "the path of libcupti.so",
     [](std::string_view Text, Settings &S) {
       S.CuptiPath = Text;
       return true;
     }},
    {"CF_LEVEL", "ptx or sass",
     [](std::string_view Text, Settings &S) {
       return parseChoice(Text, {"ptx", "sass"}, S.MachineLevel);
     }},
    {"CF_RUN_PROBE", "the path of a folder",
     [](std::string_view Text, Settings &S) {
       S.ProbeFolder = Text;
       return true;
     }},
    {"CF_RUN_PASS", "1 or 2",
     [](std::string_view Text, Settings &S) {
       return parseChoice(Text, {"1", "2"}, S.IsSecondPass);
     }},
    {"CF_REPLACE", "the path of a text",
     [](std::string_view Text, Settings &S) {
       S.Replacement = Text;
       return true;
     }},
    {"CF_KERNELS", "a regular expression, such as 'gemm|reduce<.*>'",
     parseKernels},
    {"CF_LAUNCHES", "launch numbers from 1 and ranges, such as 3,10-20",
     parseLaunches},
    {"CF_TRACE_LAUNCHES", "a whole number of launches, such as 300",
     parseTraceLaunches},
    {"CF_TRACE_LIMIT", "a size, such as 500M or 20G", parseTraceLimit},
    {"CF_APPEND", "0 or 1",
     [](std::string_view Text, Settings &S) {
       return parseChoice(Text, {"0", "1"}, S.Append) ||
              parseChoice(Text, {"off", "on"}, S.Append);
     }},
    {"CF_FROM_START", "0 or 1",
     [](std::string_view Text, Settings &S) {
       return parseChoice(Text, {"0", "1"}, S.FromStart);
     }},
    {"CF_EXIT_WAIT", "a whole number of seconds, such as 60", parseExitWait},
    {"CF_LOG", "off, error, warn, info or debug",
     [](std::string_view Text, Settings &S) {
       return parseChoice(Text, {"off", "error", "warn", "info", "debug"},
                          S.Log);
     }},
    {"MEKONG_PROFILINGMODE",
     "0 (all threads), 1 (the middle CTA) or 2 (its middle warp)",
     [](std::string_view Text, Settings &S) {
       return parseChoice(Text, {"0", "1", "2"}, S.Mode);
     }},
});

} // namespace

Settings
parseSettings(const std::function<const char *(const char *)> &Lookup) {
  Settings S;
  for (const Variable &V : Variables) {
    const char *Value = Lookup(V.Name);
    if (!Value || !*Value || V.Parse(Value, S))
      continue;
    std::string Message = std::string(V.Name) + " is '" + Value +
                          "', but it accepts " + V.Accepts;
    if (V.Parse == parseCollect && mixesInstrumentedAndUntouched(Value))
      Message += "; one process runs either instrumented or untouched "
                 "kernels, and `counterflow run` joins several";
    throw Error(Message);
  }
  if (S.Paths && !S.MachineLevel)
    throw Error("CF_COLLECT has sass-trace, which needs `counterflow run`");
  return S;
}

} // namespace cf::runtime
