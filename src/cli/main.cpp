#include <fmt/core.h>

int main() { fmt::print("kleene {}\n", KLEENE_VERSION); }
