// An NVRTC whose release is $STAND_IN_RELEASE. It makes empty kernels, and before 12.1 it does not
// know the card. As libcuda.so.1, it is a driver that lacks the calls Kleene needs.
#include <cstddef>
#include <cstdlib>

namespace {

int release() {
  const char* const text = std::getenv("STAND_IN_RELEASE");
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : 129;
}

int one_byte(std::size_t* size) {
  *size = 1;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = release() / 10;
  *minor = release() % 10;
  return 0;
}
int nvrtcCompileProgram() { return release() > 120 ? 0 : 5; }
const char* nvrtcGetErrorString() { return "NVRTC_ERROR_INVALID_OPTION"; }
int nvrtcCreateProgram() { return 0; }
int nvrtcDestroyProgram() { return 0; }
int nvrtcGetProgramLogSize(void* /*program*/, std::size_t* size) { return one_byte(size); }
int nvrtcGetCUBINSize(void* /*program*/, std::size_t* size) { return one_byte(size); }
int nvrtcGetPTXSize(void* /*program*/, std::size_t* size) { return one_byte(size); }
int nvrtcGetProgramLog() { return 0; }
int nvrtcGetCUBIN() { return 0; }
int nvrtcGetPTX() { return 0; }
}
// NOLINTEND(readability-identifier-naming)
