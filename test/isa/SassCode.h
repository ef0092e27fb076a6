// Functions for tests, a line each: `label: [control field] instruction`.

#pragma once

#include "isa/sass/Function.h"
#include "isa/sass/Syntax.h"
#include "rewrite/cubin/Text.h"

#include <gtest/gtest.h>

namespace cf::sass {

inline Function functionOf(std::string_view Text) {
  rewrite::Messages Problems;
  Function F = rewrite::readFunction({"k", {}, {}, 0, Text}, Problems);
  for (const auto &Problem : Problems.All)
    ADD_FAILURE() << Problem.Line << ": " << Problem.Text;
  return F;
}

} // namespace cf::sass
