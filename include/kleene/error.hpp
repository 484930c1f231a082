#pragma once

#include <stdexcept>

namespace kleene {

/// The base of everything Kleene throws. Graphs and engines stay usable afterwards.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file, id, option or argument is wrong; the message says where and what was expected.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The device asked for is missing, or its driver or compiler failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The job does not fit the memory budget, or an allocation failed.
class MemoryError : public Error {
 public:
  using Error::Error;
};

/// There is no fixed point (a negative cycle), or the round budget ran out before it.
class ConvergenceError : public Error {
 public:
  using Error::Error;
};

/// The run was cancelled through its `Control`.
class Interrupted : public Error {
 public:
  using Error::Error;
};

}  // namespace kleene
