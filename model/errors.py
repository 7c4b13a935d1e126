"""The errors that edgetui shows to people as one line, without a traceback."""


class EdgetuiError(Exception):
    """Base of every expected failure."""


class FileError(EdgetuiError):
    """A file did not open. A parser gives the cause; the loader adds the file's name."""

    def __init__(self, cause: str, source: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.source = source

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}" if self.source else self.cause


class ParserBugError(FileError):
    """edgetui's own code failed on a file. `__cause__` is the exception that it raised."""


class InputError(FileError):
    """A report cannot be read because of what it holds, or because it is not there."""


class UnknownFormatError(InputError):
    """The file is not a report of any known kind."""


class EmptyFileError(UnknownFormatError):
    """The file has no content, as when the tool that was to write it has crashed."""


class NoLayersError(InputError):
    """The file comes from a known tool but lists no layers. The cause says how to get them."""


class TooLargeError(InputError):
    """The file would take more memory than there is."""


class UnusedModelError(NoLayersError):
    """A model file lies in a folder of reports, where it is passed over."""


class UsageError(EdgetuiError):
    """A filter, column, profile or budget that was asked for does not fit the data."""


class OutputError(EdgetuiError):
    """An export cannot be written."""


def cause_of(error: OSError) -> str:
    """The system's reason as the end of a sentence: `no such file or directory`."""
    return (error.strerror or str(error)).lower()
