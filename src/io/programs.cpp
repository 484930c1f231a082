// Rules and grammars from files.
#include "kleene/cfl.hpp"
#include "kleene/read.hpp"
#include "kleene/rules.hpp"

namespace kleene {

Rules Rules::read(const std::string& path) { return Rules(read_text(path), path); }

Grammar Grammar::read(const std::string& path) { return parse(read_text(path), path); }

}  // namespace kleene
