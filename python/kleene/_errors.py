import builtins


class Error(Exception):
    """The base of everything Kleene raises. Graphs stay usable afterwards."""

    __module__ = "kleene"


class InputError(Error, ValueError):
    """A file, id, option or argument is wrong."""

    __module__ = "kleene"


class DeviceError(Error, RuntimeError):
    """The device asked for is missing, or its driver or compiler failed."""

    __module__ = "kleene"


class MemoryError(Error, builtins.MemoryError):
    """The job, or its result, does not fit."""

    __module__ = "kleene"


class ConvergenceError(Error, ArithmeticError):
    """There is no fixed point, as with a negative cycle."""

    __module__ = "kleene"


class Interrupted(Error, TimeoutError):
    """The run reached its `time_limit`. Ctrl-C raises `KeyboardInterrupt` as usual."""

    __module__ = "kleene"
