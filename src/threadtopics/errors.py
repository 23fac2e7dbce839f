"""The errors that a user can cause. Each message is one sentence with the place and the remedy."""


class ThreadtopicsError(Exception):
    """Root of our errors. The command line prints it as one sentence."""


class InputError(ThreadtopicsError):
    """The input cannot be read, or holds nothing to work on."""


class SettingError(ThreadtopicsError):
    """An option has a value that cannot work."""


class RunError(ThreadtopicsError):
    """A run folder is missing, damaged, too new, or must not be replaced."""


class ResourceError(ThreadtopicsError):
    """The disk or the memory cannot carry the job."""


class ClusterError(ThreadtopicsError):
    """The Dask cluster cannot be used. Finished work is kept for the next attempt."""
