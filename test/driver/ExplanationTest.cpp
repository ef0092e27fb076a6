// What the driver adds to the messages of a failed command.

#include "driver/run/Hints.h"
#include "driver/run/PtxasErrors.h"
#include "driver/run/TwinMessages.h"

#include <gmock/gmock.h>

namespace cf::driver {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char *Ptx = R"(.extern .func (.param .b32 r) _Z5otheri
.func (.param .b32 r) _Z6helperi(
  .loc 2 7 1
  // begin inline asm
  add.f33 %r1, %r1, 1;
  // end inline asm
.visible .entry _Z5scalePf( // @_Z5scalePf
  .loc 1 3 0
  .loc 1 4 9
  // begin inline asm
  mfence
  // end inline asm
  .loc 1 5 9
  call.uni (r), _Z5otheri, (p);
  .file 1 "my dir/a.cu"
  .file 2 "b.h"
)";

Arguments explain(const char *Messages) {
  return explainPtxasErrors(Messages, Ptx);
}

TEST(PtxasErrors, NameTheFunctionAndLine) {
  EXPECT_THAT(explain("ptxas a.ptx, line 5; error   : Unknown modifier '.f33'\n"
                      "ptxas fatal   : Ptx assembly aborted due to errors\n"),
              ElementsAre("b.h:7: error: in function 'helper(int)': Unknown "
                          "modifier '.f33'"));
}

TEST(PtxasErrors, BlameHostAssemblyForTheLineAfterIt) {
  EXPECT_THAT(explain("ptxas a.ptx, line 13; fatal   : Parsing error\n"),
              ElementsAre(testing::AllOf(
                  StartsWith("my dir/a.cu:4: error: in kernel 'scale(float*)'"),
                  HasSubstr("\"mfence\""), HasSubstr("__CUDA_ARCH__"))));
}

TEST(PtxasErrors, FindASymbol) {
  EXPECT_THAT(explain("ptxas fatal   : Unresolved extern function '_Z5otheri'"),
              ElementsAre("my dir/a.cu:5: error: in kernel 'scale(float*)': "
                          "Unresolved extern function 'other(int)'"));
  EXPECT_THAT(explain("ptxas error   : Entry function '_Z5scalePf' is large"),
              ElementsAre(StartsWith("my dir/a.cu:3: ")));
}

TEST(PtxasErrors, AddNothingTheyCannotPlace) {
  EXPECT_THAT(explain("ptxas a.ptx, line 5; warning : Unused\n"
                      "ptxas a.ptx, line 99; error   : Past the end\n"
                      "ptxas fatal   : Unknown option 'x'\n"),
              ElementsAre());
}

TEST(Hints, ComeOnceAndOnlyWhereTheyFit) {
  EXPECT_THAT(hintsFor("ptxas fatal : Unresolved extern function 'f'\n"
                       "ptxas fatal : Unresolved extern function 'g'\n"
                       "ld: cannot find -lomp"),
              ElementsAre(HasSubstr("-rdc=true"), HasSubstr("libomp")));
  EXPECT_THAT(hintsFor("ld: cannot find -lfoo"), ElementsAre());
}

TEST(TwinMessages, ShowsOnlyErrorsAboutOurFunctions) {
  const std::string Theirs = "ptxas info    : Function properties for k\n"
                             "    0 bytes stack frame\n"
                             "ptxas info    : Used 8 registers\n";
  const std::string Ours =
      "ptxas warning : Local memory used for function '__cf_count_k'\n"
      "ptxas info    : Function properties for __cf_count_k\n"
      "    8 bytes stack frame\n"
      "ptxas info    : Used 20 registers\n";
  const std::string Failure = "nvlink error   : Undefined '__cf_count_f'";
  EXPECT_EQ(withoutTwins(Ours + Theirs + Ours + Failure), Theirs + Failure);
  EXPECT_TRUE(holdsWarning(Ours));
  EXPECT_FALSE(holdsWarning(Theirs));
}

} // namespace
} // namespace cf::driver
