// Turns a list of `X(result, name, parameters...)` into a table of functions of an opened library.
#pragma once

#include <dlfcn.h>

namespace kleene::runtime {

template <class Pointer>
bool bind_symbol(void* library, const char* name, Pointer& function) {
  function = reinterpret_cast<Pointer>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace kleene::runtime

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KLEENE_DECLARE_SYMBOL(result, name, ...) result (*name)(__VA_ARGS__) = nullptr;
/// Expects `library`, `table`, and `missing`, which gets the name of an absent symbol.
#define KLEENE_BIND_SYMBOL(result, name, ...) \
  if (!bind_symbol(library, #name, table.name)) missing = #name;
// NOLINTEND(bugprone-macro-parentheses)
