// `counterflow html`: one page that needs no network and no other file.

#pragma once

#include "report/model/Profile.h"
#include "report/text/Json.h"

#include <functional>

namespace cf::report {

/// Takes the machine code that the profile lacks from a program. With none
/// given, it tries the one that ran, and does without if that fails.
void findMachineCode(Profile &P, const std::string &Program);

/// A page is made to be passed on, so it must not name hosts, jobs or
/// arguments.
void removeHostsAndArguments(Profile &P);

/// Needs Profile::Launches.
void writeHtml(const Profile &P, Output &Out);

/// The page of `counterflow diff`. WriteData writes the fields of an object.
void writeComparisonPage(Output &Out,
                         const std::function<void(JsonWriter &)> &WriteData);

} // namespace cf::report
