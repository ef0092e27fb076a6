// The part of our headers that cannot be written in C++.

#pragma once

#include "clang/Sema/Sema.h"

namespace cf::frontend {

/// For a name that the program has not declared. texture_references.h has its
/// names in a namespace, so that they are free for programs that want them.
bool lookUpRemovedName(clang::Sema &S, clang::LookupResult &Result);

/// Makes a specialisation of lenience.h's `__cf_lambda_query` final if the
/// answer to its question is yes.
void answerLambdaQuery(clang::ClassTemplateSpecializationDecl &Query);

} // namespace cf::frontend
