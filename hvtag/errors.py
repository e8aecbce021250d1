"""The errors that hvtag raises on purpose, each with the exit status that the CLI gives it."""


class HvtagError(Exception):
    """The job failed, and nothing was published."""

    exit_status = 1


class UsageError(HvtagError):
    """The arguments ask for something that cannot be done."""

    exit_status = 2


class InputError(HvtagError):
    """An input file cannot be read."""


class ModelError(HvtagError):
    """A model is missing, damaged or gives wrong answers."""


class LockedError(HvtagError):
    """Another run is writing the same output."""

    exit_status = 75


def missing_extra(feature: str, extra: str) -> UsageError:
    return UsageError(
        f"{feature} needs the [{extra}] extra: in hvtag's folder, pip install '.[{extra}]'"
    )
